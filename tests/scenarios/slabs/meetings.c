// SPDX-License-Identifier: GPL-2.0
/* Other code meets the module's cache and its objects. Each verb answers how much went wrong. */
#include <linux/dma-fence.h>
#include <linux/mm.h>
#include <linux/net.h>
#include <linux/uio.h>

#include "slabs.h"

/* What netfs does with the mempool of a file system's requests. */
static long ask_size(unsigned long unused)
{
	mempool_t *pool = side->mempool(cache);
	unsigned int size;

	if (!pool)
		return -ENOMEM;
	size = kmem_cache_size(pool->pool_data);
	mempool_free(mempool_alloc(pool, GFP_KERNEL), pool);
	mempool_destroy(pool);
	return size != object_size;
}

static u8 pattern(unsigned long i)
{
	return i % 251 + 1;
}

static void paint_all(void)
{
	for (unsigned long i = 0; i < live; i++)
		memset(objs[i], pattern(i), object_size);
}

static long count_changed(void)
{
	long changed = 0;

	for (unsigned long i = 0; i < live; i++)
		changed += objs[i] && memchr_inv(objs[i], pattern(i), object_size);
	return changed;
}

/* Other code grows every 16th object, and wipes and frees each one that lies between those. */
static long resize_and_wipe(unsigned long unused)
{
	paint_all();
	for (unsigned long i = 0; i + 8 < live; i += 16) {
		objs[i] = plain_calls.resize(objs[i], 3 * object_size, GFP_KERNEL | __GFP_NOFAIL);
		plain_calls.free_sensitive(objs[i + 8]);
		objs[i + 8] = NULL;
	}
	return count_changed();
}

/* A network file system sends by reference whatever sendpage_ok() accepts. */
static long sendable(unsigned long unused)
{
	long count = 0;

	for (unsigned long i = 0; i < live; i++)
		count += sendpage_ok(virt_to_page(objs[i]));
	return count;
}

/* What vm_insert_page() asks of a page. */
static long mappable(unsigned long unused)
{
	long count = 0;

	for (unsigned long i = 0; i < live; i++) {
		struct page *page = virt_to_page(objs[i]);

		count += !PageSlab(page) && !page_has_type(page) &&
			 !page_has_type(compound_head(page));
	}
	return count;
}

/* Copies each object by its page, offset and length. */
static long copy_by_page(unsigned long unused)
{
	void *buffer __free(kfree) = kmalloc(object_size, GFP_KERNEL | __GFP_NOFAIL);
	long wrong = 0;

	paint_all();
	for (unsigned long i = 0; i < live; i++) {
		struct kvec vec = { .iov_base = buffer, .iov_len = object_size };
		struct iov_iter iter;

		iov_iter_kvec(&iter, ITER_DEST, &vec, 1, object_size);
		wrong += copy_page_to_iter(virt_to_page(objs[i]), offset_in_page(objs[i]),
					   object_size, &iter) != object_size ||
			 memchr_inv(buffer, pattern(i), object_size);
	}
	return wrong;
}

static const char *fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

/* Makes each object a fence without a release function, so that the kernel frees it. */
static long give_as_fences(unsigned long unused)
{
	static const struct dma_fence_ops ops = {
		.get_driver_name = fence_name, .get_timeline_name = fence_name
	};
	static DEFINE_SPINLOCK(lock);

	if (!IS_ENABLED(CONFIG_DMA_SHARED_BUFFER) || object_size < sizeof(struct dma_fence))
		return -EINVAL;
	while (live) {
		struct dma_fence *fence = objs[--live];

		dma_fence_init(fence, &ops, &lock, dma_fence_context_alloc(1), 1);
		dma_fence_signal(fence);
		dma_fence_put(fence);
	}
	return 0;
}

/* namesakes COUNT: creates more caches with the cache's name, and destroys them with 0. */
static long namesakes(unsigned long count)
{
	static struct kmem_cache *caches[16];

	for (unsigned long i = 0; i < ARRAY_SIZE(caches); i++) {
		side->destroy(caches[i]);
		caches[i] = NULL;
		if (i < count)
			caches[i] = side->create("slabs", 40 + 8 * i, 0, NULL);
		if (i < count && !caches[i])
			return -ENOMEM;
	}
	return 0;
}

/*
 * Other code destroys the cache, and creates others of a larger size, which are likely to take
 * its address if it is free. The module must get their objects from them.
 */
static long replace_cache(unsigned long unused)
{
	struct kmem_cache *heirs[8];
	long wrong = 0;

	plain_calls.destroy(cache);
	cache = NULL;
	for (int i = 0; i < ARRAY_SIZE(heirs); i++) {
		char name[16];

		snprintf(name, sizeof(name), "slabs-heir-%d", i);
		heirs[i] = plain_calls.create(name, 2000, SLAB_PANIC | SLAB_NOLEAKTRACE, NULL);
	}
	for (int i = 0; i < ARRAY_SIZE(heirs); i++) {
		void *obj = side->alloc(heirs[i], GFP_KERNEL | __GFP_NOFAIL);

		wrong += ksize(obj) < 2000;
		side->free(heirs[i], obj);
		plain_calls.destroy(heirs[i]);
	}
	return wrong;
}

const struct verb meeting_verbs[] = {
	{ "ask_size", ask_size },
	{ "resize_and_wipe", resize_and_wipe },
	{ "sendable", sendable },
	{ "mappable", mappable },
	{ "copy_by_page", copy_by_page },
	{ "give_as_fences", give_as_fences },
	{ "namesakes", namesakes },
	{ "replace_cache", replace_cache },
	{}
};
