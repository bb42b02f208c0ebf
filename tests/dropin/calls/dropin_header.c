// SPDX-License-Identifier: GPL-2.0
/*
 * Ordinary kernel code that makes every call the drop-in header touches. Only
 * the checks know of sgipool. Loading runs them, and fails if one does.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/list_lru.h>
#include <linux/mempool.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/textsearch.h>
#include <linux/vmalloc.h>

#include "sgipool.h"
#include "compat.h"

#define CACHES_MOVED	__is_defined(SGIPOOL_DROPIN_ALL_CACHES)
#define KMALLOC_MOVED	__is_defined(SGIPOOL_DROPIN_KMALLOC)
#define MAGIC		0x5a

struct item {
	char text[40];
	struct rcu_head rcu;
};

static bool bypass;
module_param(bypass, bool, 0);
MODULE_PARM_DESC(bypass, "sgipool runs with bypass=1, so nothing is pooled");

static unsigned int checks, failures;
static struct kmem_cache *items;
static void *held[2];

static void check(bool ok, const char *what, int line)
{
	checks++;
	if (!ok) {
		failures++;
		pr_err("line %d: failed: %s\n", line, what);
	}
}

#define CHECK(condition)	check(condition, #condition, __LINE__)

static bool pooled_if(bool wanted, const void *p)
{
	return !ZERO_OR_NULL_PTR(p) && sgipool_owns(p) == (wanted && CACHES_MOVED && !bypass);
}

/* Hides a size that the compiler would warn of. */
static size_t opaque(size_t size)
{
	OPTIMIZER_HIDE_VAR(size);
	return size;
}

static bool filled(const void *p, int byte, size_t size)
{
	return !memchr_inv(p, byte, size);
}

static struct item *new_item(void)
{
	struct item *item = kmem_cache_alloc(items, GFP_KERNEL | __GFP_NOFAIL);

	CHECK(pooled_if(true, item));
	memset(item->text, MAGIC, sizeof(item->text));
	return item;
}

static void fill_text(void *obj)
{
	memset(obj, MAGIC, sizeof_field(struct item, text));
}

/* Checks a new cache of items and destroys it. */
static void try_cache(struct kmem_cache *cache, bool pooled, size_t align, bool constructed)
{
	struct item *objs[8];
	int round, i;

	CHECK(cache);
	if (!cache)
		return;
	CHECK(kmem_cache_size(cache) == sizeof(struct item));
	for (round = 0; round < 2; round++) {
		for (i = 0; i < ARRAY_SIZE(objs); i++) {
			objs[i] = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);
			CHECK(pooled_if(pooled, objs[i]));
			CHECK(IS_ALIGNED((unsigned long)objs[i], align));
			CHECK(!constructed || filled(objs[i]->text, MAGIC, sizeof(objs[i]->text)));
		}
		for (i = 0; i < ARRAY_SIZE(objs); i++)
			kmem_cache_free(cache, objs[i]);
	}
	kmem_cache_destroy(cache);
}

static void test_create(void)
{
	const size_t size = sizeof(struct item);

	try_cache(kmem_cache_create("plain", size, 0, 0, NULL), true, 8, false);
	try_cache(kmem_cache_create("aligned", size, 256, 0, NULL), true, 256, false);
	try_cache(kmem_cache_create("odd_align", size, 96, 0, NULL), true, 32, false);
	try_cache(kmem_cache_create("ctor", size, 0, 0, fill_text), true, 8, true);
	try_cache(kmem_cache_create_usercopy("user", size, 32, 0, 8, 16, fill_text),
		  false, 32, true);
	try_cache(kmem_cache_create_usercopy("no_window", size, 0, 0, 0, 0, NULL), true, 8, false);
	try_cache(KMEM_CACHE(item, 0), true, 8, false);
	try_cache(KMEM_CACHE_USERCOPY(item, 0, text), false, 8, false);
	try_cache(create_with_args("args", size, 128, 0, fill_text), true, 128, true);
	try_cache(create_without_args("no_args", size, SLAB_HWCACHE_ALIGN), true, 64, false);
	kmem_cache_destroy(NULL);
}

static void test_flags(void)
{
	static const struct {
		slab_flags_t flags;
		bool pooled;
		size_t align;
	} cases[] = {
		{ SLAB_HWCACHE_ALIGN, true, 64 },
		{ SLAB_PANIC, true, 8 },
		{ SLAB_RECLAIM_ACCOUNT, true, 8 },
		{ SLAB_HWCACHE_ALIGN | SLAB_PANIC | SLAB_TEMPORARY | HARMLESS_FLAG, true, 64 },
		{ SLAB_ACCOUNT, !IS_ENABLED(CONFIG_MEMCG), 8 },
		{ SLAB_TYPESAFE_BY_RCU, true, 8 },
		{ SLAB_TYPESAFE_BY_RCU | SLAB_ACCOUNT | SLAB_HWCACHE_ALIGN,
		  !IS_ENABLED(CONFIG_MEMCG), 64 },
		{ SLAB_CACHE_DMA32, false, 8 },
		{ SLAB_RED_ZONE | SLAB_STORE_USER | SLAB_CONSISTENCY_CHECKS, false, 8 },
		{ SLAB_NOLEAKTRACE, false, 8 },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++)
		try_cache(kmem_cache_create("flags", sizeof(struct item), 0, cases[i].flags,
					    fill_text), cases[i].pooled, cases[i].align, true);
}

static void test_dma_flag(void)
{
	struct kmem_cache *cache = KMEM_CACHE(item, SLAB_CACHE_DMA | SLAB_PANIC);
	void *obj = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);

	CHECK(page_zonenum(virt_to_page(obj)) == gfp_zone(GFP_DMA));
	kmem_cache_free(cache, obj);
	kmem_cache_destroy(cache);
}

static void test_cache_alloc(void)
{
	struct item *item;

	kmem_cache_free(items, new_item());
	item = kmem_cache_zalloc(items, GFP_KERNEL);
	CHECK(pooled_if(true, item) && filled(item, 0, sizeof(*item)));
	kmem_cache_free(items, item);

	item = kmem_cache_alloc_node(items, GFP_KERNEL, numa_node_id());
	CHECK(pooled_if(true, item));
	CHECK(kmem_cache_shrink(items) != 0);
	kmem_cache_free(items, item);

	item = kmem_cache_alloc(items, GFP_KERNEL_ACCOUNT);
	CHECK(pooled_if(false, item));
	kmem_cache_free(items, item);
	CHECK(kmem_cache_shrink(items) == 0);
}

/* The guest runs this in a cgroup, whose list exists only if the allocation made it. */
static void test_lru(slab_flags_t flags, gfp_t gfp)
{
	struct kmem_cache *cache = KMEM_CACHE(item, flags | SLAB_PANIC);
	struct list_head *entry;
	struct list_lru lru = {};

	CHECK(!list_lru_init_memcg(&lru, NULL));
	entry = kmem_cache_alloc_lru(cache, &lru, gfp | __GFP_NOFAIL);
	INIT_LIST_HEAD(entry);
	CHECK(list_lru_add_obj(&lru, entry));
	CHECK(list_lru_count_one(&lru, page_to_nid(virt_to_page(entry)), NULL) ==
	      !(IS_ENABLED(CONFIG_MEMCG) && (flags || (gfp & __GFP_ACCOUNT))));
	CHECK(list_lru_del_obj(&lru, entry));
	kmem_cache_free(cache, entry);
	list_lru_destroy(&lru);
	kmem_cache_destroy(cache);
}

static void test_bulk(void)
{
	void *objs[20];
	int i, n;

	n = kmem_cache_alloc_bulk(items, GFP_KERNEL | __GFP_ZERO, ARRAY_SIZE(objs), objs);
	CHECK(n == BULK_SUCCESS(ARRAY_SIZE(objs)));
	for (i = 0; i < ARRAY_SIZE(objs); i++)
		CHECK(pooled_if(true, objs[i]) && filled(objs[i], 0, sizeof(struct item)));
	kmem_cache_free_bulk(items, ARRAY_SIZE(objs), objs);

	for (i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = i % 2 ? new_item() : kmalloc(20 * i + 1, GFP_KERNEL | __GFP_NOFAIL);
	kfree_bulk(ARRAY_SIZE(objs), objs);
}

/* kmalloc_caches[] stands for any cache that other code made. */
static void test_foreign_cache(void)
{
	struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][kmalloc_index(64)];
	void *objs[2];

	CHECK(kmem_cache_size(cache) == 64);
	objs[0] = kmem_cache_zalloc(cache, GFP_KERNEL);
	objs[1] = kmem_cache_alloc_node(cache, GFP_KERNEL, NUMA_NO_NODE);
	CHECK(pooled_if(false, objs[0]) && pooled_if(false, objs[1]));
	kmem_cache_free(cache, objs[0]);
	kmem_cache_free(cache, objs[1]);
	CHECK(kmem_cache_alloc_bulk(cache, GFP_KERNEL, ARRAY_SIZE(objs), objs));
	kmem_cache_free_bulk(cache, ARRAY_SIZE(objs), objs);
}

static void free_by_scope(const void *p)
{
	const void *scoped __free(kfree) = p;
}

static void free_sensitive_text(const void *p)
{
	kvfree_sensitive(p, sizeof_field(struct item, text));
}

static void free_mightsleep(const void *p)
{
	kvfree_rcu_mightsleep(p);
}

static void free_by_mempool(const void *p)
{
	mempool_kvfree((void *)p, NULL);
}

static void free_by_krealloc(const void *p)
{
	CHECK(krealloc(p, 0, GFP_KERNEL) == ZERO_SIZE_PTR);
}

/* An object that one of these missed shows as a leak when the cache is destroyed. */
static void test_free(void)
{
	static void (*const frees[])(const void *p) = {
		kfree, kfree_const, kfree_sensitive, kvfree, kvfree_atomic,
		free_by_scope, free_sensitive_text, free_mightsleep, free_by_krealloc,
		free_by_mempool,
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(frees); i++) {
		frees[i](new_item());
		/* A slab object may still await RCU. */
		CHECK(bypass || !CACHES_MOVED || kmem_cache_shrink(items) == 0);
		frees[i](kzalloc(64, GFP_KERNEL | __GFP_NOFAIL));
		frees[i](kzalloc(1000, GFP_KERNEL | __GFP_NOFAIL));
		frees[i](sgipool_zalloc(64, GFP_KERNEL | __GFP_NOFAIL));
		frees[i](NULL);
	}
	kfree(ZERO_SIZE_PTR);
	kfree_const(kstrdup_const("on the heap", GFP_KERNEL));
}

/* A second object keeps the page, so that the freed one can be read. Links lie before byte 32. */
static void test_sensitive(void (*free)(const void *p))
{
	struct item *item, *pin;

	if (bypass)
		return;
	item = new_item();
	pin = new_item();
	free(item);
	CHECK(!memchr(item->text + 32, MAGIC, sizeof(item->text) - 32));
	kmem_cache_free(items, pin);
}

static void test_vmalloc(void)
{
	struct item *item = kvmalloc(sizeof(*item), GFP_KERNEL);

	CHECK(pooled_if(false, item));
	kvfree(item);
	kvfree(vmalloc(PAGE_SIZE));
	free_sensitive_text(vmalloc(PAGE_SIZE));
	item = vmalloc(sizeof(*item));
	kvfree_rcu(item, rcu);
}

static void test_realloc(void)
{
	const size_t text = sizeof_field(struct item, text);
	void *p = new_item();

	CHECK(ksize(p) >= sizeof(struct item));
	CHECK(!krealloc_array(p, opaque(SIZE_MAX / 2), 4, GFP_KERNEL));
	p = krealloc(p, 100, GFP_KERNEL | __GFP_NOFAIL);
	CHECK(filled(p, MAGIC, text) && ksize(p) >= 100);
	p = krealloc_array(p, 100, 10, GFP_KERNEL | __GFP_NOFAIL);
	CHECK(pooled_if(false, p) && filled(p, MAGIC, text) && ksize(p) >= 1000);
	kfree(p);

	p = kvrealloc_from(new_item(), sizeof(struct item), SZ_8M);
	CHECK(is_vmalloc_addr(p) && filled(p, MAGIC, text));
	kvfree(p);
	p = kvrealloc_from(new_item(), sizeof(struct item), 16);
	CHECK(p && filled(p, MAGIC, 16));
	kvfree(p);

	/* A sibling module may have made this one. */
	p = memset(sgipool_alloc(text, GFP_KERNEL | __GFP_NOFAIL), MAGIC, text);
	CHECK(ksize(p) >= text);
	p = krealloc(p, 1000, GFP_KERNEL | __GFP_NOFAIL);
	CHECK(filled(p, MAGIC, text));
	kfree(p);

	p = realloc_aligned_512(new_item());
	CHECK(p && IS_ALIGNED((unsigned long)p, 512) && filled(p, MAGIC, text));
	kfree(p);
}

/* The objects stay whole for a reader, and destroy waits for them. */
static void test_kfree_rcu(slab_flags_t flags)
{
	struct kmem_cache *cache = KMEM_CACHE(item, flags | SLAB_PANIC);
	struct item *item;
	int i;

	for (i = 0; i < 1000; i++) {
		item = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);
		fill_text(item);
		rcu_read_lock();
		kfree_rcu(item, rcu);
		CHECK(filled(item->text, MAGIC, sizeof(item->text)));
		rcu_read_unlock();
	}
	kmem_cache_destroy(cache);
}

/* The smallest head that this kernel's kfree_rcu() takes, with data on both sides. */
static void test_small_rcu_head(void)
{
	struct small {
		long before;
		struct kvfree_rcu_head head;
		long after;
	} *small;
	struct kmem_cache *cache = KMEM_CACHE(small, SLAB_PANIC);

	small = kmem_cache_zalloc(cache, GFP_KERNEL | __GFP_NOFAIL);
	rcu_read_lock();
	kfree_rcu(small, head);
	CHECK(!small->before && !small->after);
	rcu_read_unlock();
	kmem_cache_destroy(cache);
}

static void free_item_rcu(struct rcu_head *rcu)
{
	kmem_cache_free(items, container_of(rcu, struct item, rcu));
}

static void test_call_rcu(void)
{
	call_rcu(&new_item()->rcu, free_item_rcu);
	rcu_barrier();
	CHECK(bypass || !CACHES_MOVED || kmem_cache_shrink(items) == 0);
}

static void try_mempool(mempool_t *pool, bool pooled)
{
	void *objs[8];
	int i;

	for (i = 0; i < ARRAY_SIZE(objs); i++) {
		objs[i] = mempool_alloc(pool, GFP_KERNEL);
		CHECK(pooled_if(pooled, objs[i]));
	}
	for (i = 0; i < ARRAY_SIZE(objs); i++)
		mempool_free(objs[i], pool);
}

static void test_mempool(void)
{
	mempool_t *pool = mempool_create_slab_pool(4, items);
	mempool_t embedded = {};

	try_mempool(pool, true);
	mempool_destroy(pool);

	CHECK(!mempool_init_slab_pool(&embedded, 4, items));
	try_mempool(&embedded, true);
	mempool_exit(&embedded);

	pool = mempool_create_kmalloc_pool(4, sizeof(struct item));
	try_mempool(pool, false);
	mempool_free(kmalloc(sizeof(struct item), GFP_KERNEL), pool);
	mempool_destroy(pool);
}

static void try_kmalloc(void *p, size_t size, bool zeroed)
{
	CHECK(pooled_if(KMALLOC_MOVED && size <= 128, p));
	CHECK(ksize(p) >= size);
	CHECK(!zeroed || filled(p, 0, size));
	memset(p, MAGIC, size);
	kfree(p);
}

static void test_kmalloc(void)
{
	const int nid = numa_node_id();
	size_t size = 24;

	try_kmalloc(kmalloc(size++, GFP_KERNEL), 24, false);
	CHECK(size == 25);
	for (size = 8; size <= 256; size *= 2) {
		try_kmalloc(kmalloc(size, GFP_KERNEL), size, false);
		try_kmalloc(kzalloc(size, GFP_KERNEL), size, true);
		try_kmalloc(kmalloc_node(size, GFP_KERNEL, nid), size, false);
		try_kmalloc(kzalloc_node(size, GFP_KERNEL, nid), size, true);
		try_kmalloc(kmalloc_array(size / 4, 4, GFP_KERNEL), size, false);
		try_kmalloc(kcalloc(size / 4, 4, GFP_KERNEL), size, true);
		try_kmalloc(kmalloc_array_node(size / 4, 4, GFP_KERNEL, nid), size, false);
		try_kmalloc(kcalloc_node(size / 4, 4, GFP_KERNEL, nid), size, true);
		try_kmalloc(krealloc(NULL, size, GFP_KERNEL), size, false);
		try_kmalloc(krealloc_array(NULL, size / 4, 4, GFP_KERNEL), size, false);
	}
	try_kmalloc(kzalloc_obj(struct item, GFP_KERNEL), sizeof(struct item), true);
	CHECK(kmalloc(0, GFP_KERNEL) == ZERO_SIZE_PTR);
	CHECK(!kmalloc_array(opaque(SIZE_MAX / 2), 4, GFP_KERNEL));
	CHECK(!kcalloc(opaque(SIZE_MAX / 2), 4, GFP_KERNEL));
}

/* The kernel may free what its own functions allocate, inline or not. */
static void test_kernel_allocations(void)
{
	struct ts_config *inlined = alloc_ts_config(8, GFP_KERNEL);
	char *copy = kmemdup("text", 5, GFP_KERNEL);

	CHECK(pooled_if(false, inlined));
	CHECK(pooled_if(false, copy));
	copy = krealloc(copy, 100, GFP_KERNEL | __GFP_NOFAIL);
	CHECK(pooled_if(false, copy));
	kfree(inlined);
	kfree(copy);
}

static int __init dropin_init(void)
{
	items = KMEM_CACHE(item, SLAB_PANIC);
	test_create();
	test_flags();
	test_dma_flag();
	test_cache_alloc();
	test_lru(0, GFP_KERNEL);
	test_lru(0, GFP_KERNEL_ACCOUNT);
	test_lru(SLAB_ACCOUNT, GFP_KERNEL);
	test_bulk();
	test_foreign_cache();
	test_free();
	test_sensitive(kfree_sensitive);
	test_sensitive(free_sensitive_text);
	test_vmalloc();
	test_realloc();
	test_kfree_rcu(0);
	test_kfree_rcu(SLAB_NOLEAKTRACE);
	test_small_rcu_head();
	test_call_rcu();
	test_mempool();
	test_kmalloc();
	test_kernel_allocations();
	pr_info("%u checks, %u failed\n", checks, failures);
	if (failures) {
		kmem_cache_destroy(items);
		return -EINVAL;
	}
	/* For the guest to find among guard's holders. */
	held[0] = new_item();
	held[1] = kmalloc(24, GFP_KERNEL);
	return 0;
}
module_init(dropin_init);

static void __exit dropin_exit(void)
{
	kmem_cache_free(items, held[0]);
	kfree(held[1]);
	kmem_cache_destroy(items);
}
module_exit(dropin_exit);

MODULE_DESCRIPTION("Tests of sgipool's drop-in header");
MODULE_LICENSE("GPL");
