/* SPDX-License-Identifier: GPL-2.0 */
/* The test puts this outside the module's folder. */
#ifndef BASE_H
#define BASE_H

void *base_alloc(void);

#endif
