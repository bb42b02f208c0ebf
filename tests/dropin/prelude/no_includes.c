// SPDX-License-Identifier: GPL-2.0
/* A source that includes no kernel header has every name to itself. */
#include "prelude.h"

#if defined(LINUX_VERSION_CODE) || defined(KERNEL_VERSION) || defined(NULL) || defined(__stringify)
#error "a kernel header has been read"
#endif

static const int bool = 1, size_t = 2, gfp_t = 3, true = 4;

enum kmem_cache { kmem_cache_args = 5 };

static int kmem_cache_create(int ksize)
{
	return ksize + bool + size_t + gfp_t + true + kmem_cache_args;
}

static int kvfree_call_rcu(int kmalloc)
{
	return kmem_cache_create(kmalloc);
}

int prelude_no_includes(void)
{
	return kvfree_call_rcu(6);
}
