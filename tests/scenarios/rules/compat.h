/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernel versions, and only this client needs. */
#ifndef _SGIPOOL_SCENARIO_RULES_COMPAT_H
#define _SGIPOOL_SCENARIO_RULES_COMPAT_H

#include <linux/list_lru.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define list_lru_add_obj	list_lru_add
#define list_lru_del_obj	list_lru_del
#endif

#endif /* _SGIPOOL_SCENARIO_RULES_COMPAT_H */
