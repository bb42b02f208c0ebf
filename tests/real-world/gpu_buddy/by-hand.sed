# SPDX-License-Identifier: GPL-2.0
#
# Moves drivers/gpu/buddy.c onto a typed pool. It is a script for "sed -E".

/^static struct kmem_cache/c\
#include "sgipool.h"\
DECLARE_STATIC_SGIPOOL(gpu_buddy_block, struct gpu_buddy_block);

s/kmem_cache_(zalloc|free)\(\w+/sgipool_obj_\1(gpu_buddy_block/
s/kmem_cache_destroy\(\w+/sgipool_destroy(gpu_buddy_block/

/KMEM_CACHE/,/return 0/c\
	return sgipool_create(gpu_buddy_block);
