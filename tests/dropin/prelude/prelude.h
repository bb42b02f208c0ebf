/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _DROPIN_PRELUDE_H
#define _DROPIN_PRELUDE_H

void prelude_in_source(void);
void prelude_on_command_line(void);
int prelude_no_includes(void);
void *prelude_create(void);
void prelude_destroy(void *cache);

#endif /* _DROPIN_PRELUDE_H */
