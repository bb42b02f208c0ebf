/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hardened usercopy asks __check_object_size() about each copy, and that knows the bounds of slab
 * objects only. A client's calls of it go to sgipool, which checks a pool object and then calls it.
 */
#ifndef _SGIPOOL_USERCOPY_H
#define _SGIPOOL_USERCOPY_H

#include <linux/uaccess.h>

void __sgipool_check_object_size(const void *p, unsigned long n, bool to_user);

/*
 * The linker binds all of a module's files to this definition, also those that lack this header.
 * That will not do where sgipool's own call is in the same module, so embed.mk renames the host's
 * calls instead. So does the drop-in header, which may define nothing.
 */
#if defined(CONFIG_HARDENED_USERCOPY) && !defined(__SGIPOOL_CORE) && \
	!defined(__check_object_size) && !defined(__SGIPOOL_DROPIN_CHECKS_COPIES)
notrace void __weak __check_object_size(const void *p, unsigned long n, bool to_user)
{
	__sgipool_check_object_size(p, n, to_user);
}
#endif

#endif /* _SGIPOOL_USERCOPY_H */
