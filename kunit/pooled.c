// SPDX-License-Identifier: GPL-2.0
/* Blocks of several pages, large and type-safe objects, and SGIPOOL_SLAB. */

#include "support/support.h"

#define TYPESAFE	SGIPOOL_TYPESAFE_BY_RCU
#define MARK		0x5a
/* KASAN makes creating and destroying a cache slow. */
#define STEP		(IS_ENABLED(CONFIG_KASAN) ? 408 : 8)

/* kmem_cache_destroy() came to wait for kfree_rcu() with this macro. */
#ifdef kmem_cache_create
#define CAN_AWAIT_KFREE_RCU	true
#else
#define CAN_AWAIT_KFREE_RCU	false
#endif

static const size_t sizes[] = { 456, 520, 1096, 2056, 3000, 4095, 4096 };

static void mark_first_byte(void *obj)
{
	*(u8 *)obj = MARK;
}

static void the_flag_decides_the_backing(struct kunit *test)
{
	static const struct {
		const char *name, *backing;
		size_t size;
		struct sgipool_cache_args args;
	} rows[] = {
		{ "large", "pool", 4096 },
		{ "named", "pool", 513, { .flags = SGIPOOL_POOLED } },
		{ "slab", "slab:flags", 8, { .flags = SGIPOOL_SLAB } },
		{ "too-large", "slab:size", 4097 },
		{ "too-aligned", "slab:size", 8, { .align = 8192 } },
		{ "typesafe", "pool", 64, { .flags = TYPESAFE } },
		{ "typesafe-slab", "slab:flags", 64, { .flags = TYPESAFE | SGIPOOL_SLAB } },
		{ "flags", "slab:flags", 64, { .slab_flags = SLAB_HWCACHE_ALIGN } },
	};

	need_fast_paths(test);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct sgipool_cache *cache =
			sgipool_kunit_cache_create(test, rows[i].name, rows[i].size, &rows[i].args);
		void *obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));

		KUNIT_EXPECT_STREQ(test, cell_text(test, "caches", rows[i].name, "backing"),
				   rows[i].backing);
		KUNIT_EXPECT_EQ(test, sgipool_owns(obj), !strcmp(rows[i].backing, "pool"));
		sgipool_cache_free(cache, obj);
	}
}

static void the_slab_flag_gives_slab_objects(struct kunit *test)
{
	for (size_t size = 8; size <= SGIPOOL_MAX_POOLED_SIZE; size *= 8) {
		struct sgipool_cache *cache = subject(test, size, ON_SLAB());
		void **objs = alloc_many(test, cache, 300);
		size_t on_slabs = 0;

		for (int i = 0; i < 300; i++)
			on_slabs += PageSlab(virt_to_head_page(objs[i]));
		KUNIT_EXPECT_EQ_MSG(test, on_slabs, 300, "at size %zu", size);
		free_many(cache, objs, 300);
	}
}

static void a_free_by_other_code_is_no_leak(struct kunit *test)
{
	static const gfp_t flags[] = { GFP_KERNEL, GFP_KERNEL | __GFP_DMA };
	struct sgipool_cache *cache;

	if (!IS_ENABLED(CONFIG_SLUB_DEBUG))
		kunit_skip(test, "only CONFIG_SLUB_DEBUG tells that a kmem_cache is empty");
	cache = must(test, sgipool_cache_create(SUBJECT, 64, ON_SLAB()));
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		kfree(must(test, sgipool_cache_alloc(cache, flags[i])));
	if (CAN_AWAIT_KFREE_RCU) {
		struct { struct rcu_head head; } *obj = sgipool_cache_alloc(cache, GFP_KERNEL);

		kfree_rcu(obj, head);
	}
	KUNIT_EXPECT_EQ(test, count_reports(test, sgipool_cache_destroy(cache), "leak"), 0);
}

static void large_objects_are_whole_and_apart(struct kunit *test)
{
	const size_t n = MANY(1200);

	need_pool_pages(test);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i / 2], align = 8 << i % 2 * 6, wrong = 0;
		struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, size,
								   ARGS(.align = align));
		void **objs = alloc_many(test, must(test, cache), n);

		for (size_t k = 0; k < n; k++) {
			wrong += !IS_ALIGNED((unsigned long)objs[k], align) ||
				 !sgipool_owns(objs[k]) || sgipool_usable_size(objs[k]) != size;
			memset(objs[k], MARK, size);
		}
		KUNIT_EXPECT_EQ_MSG(test, wrong, 0, "at size %zu", size);
		expect_apart(test, objs, n, size);
		shuffle(objs, n);
		free_many(cache, objs, n / 2);
		for (size_t k = n / 2; k < n; k++)
			sgipool_free(objs[k]);
		expect_whole(test, cache, SUBJECT);
		sgipool_cache_destroy(cache);
	}
}

static void clearing_stays_within_the_object(struct kunit *test)
{
	need_pool_pages(test);
	for (size_t size = 1; size <= SGIPOOL_MAX_POOLED_SIZE;
	     size += size < 300 ? STEP / 8 : 379) {
		struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, size, NULL);
		void **objs = alloc_many(test, must(test, cache), 3);

		for (int i = 0; i < 3; i++)
			memset(objs[i], MARK, size);
		sgipool_cache_free(cache, objs[1]);
		objs[1] = must(test, sgipool_cache_zalloc(cache, GFP_KERNEL));
		KUNIT_EXPECT_TRUE_MSG(test, is_filled(objs[0], MARK, size) &&
				      is_filled(objs[1], 0, size) && is_filled(objs[2], MARK, size),
				      "at size %zu", size);
		free_many(cache, objs, 3);
		sgipool_cache_destroy(cache);
	}
}

static unsigned int order_of(void *obj)
{
	return folio_order(virt_to_folio(obj));
}

/* The order of the slabs that the slab allocator gives such a cache. */
static unsigned int slab_order(struct kunit *test, size_t size, void (*ctor)(void *obj))
{
	struct kmem_cache *slab = kmem_cache_create(SUBJECT, size, 0, SLAB_NOLEAKTRACE, ctor);
	unsigned int order = 0;
	void *objs[2];

	KUNIT_ASSERT_NOT_NULL(test, slab);
	/* KFENCE may serve one of them. */
	for (int i = 0; i < 2; i++) {
		objs[i] = must(test, kmem_cache_alloc(slab, GFP_KERNEL));
		order = max(order, order_of(objs[i]));
	}
	kmem_cache_free_bulk(slab, 2, objs);
	kmem_cache_destroy(slab);
	return order;
}

static void every_block_is_as_small_and_dense_as_a_slab(struct kunit *test)
{
	need_fast_paths(test);
	if (IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_SLUB_DEBUG_ON))
		kunit_skip(test, "the slab allocator adds to each object");
	for (size_t size = 8; size <= SGIPOOL_MAX_POOLED_SIZE; size += STEP) {
		for (int once = 0; once < 2; once++) {
			void (*ctor)(void *obj) = once ? mark_first_byte : NULL;
			struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, size,
									   ARGS(.init_once = ctor));
			void *obj = must(test, sgipool_cache_alloc(must(test, cache), GFP_KERNEL));
			unsigned int order = slab_order(test, size, ctor);
			long in_a_slab = (PAGE_SIZE << order) / (size + once * sizeof(void *));
			struct table table = read_table(test, "caches");
			long objects = 1 + table_number(&table, 1, "free");
			long pages = table_number(&table, 1, "pages");

			KUNIT_EXPECT_LE_MSG(test, order_of(obj), order, "at size %zu", size);
			KUNIT_EXPECT_LE_MSG(test, 100 * pages * in_a_slab, 102 * objects << order,
					    "at size %zu", size);
			sgipool_cache_free(cache, obj);
			sgipool_cache_destroy(cache);
		}
	}
}

static void a_refill_falls_back_to_smaller_blocks(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 3000, NULL);
	const size_t n = 100;
	void **objs = zeroed(test, 4 * n, sizeof(*objs));
	size_t taken = 0;

	need_fast_paths(test);
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	/* Blocks of 1, 2 and 4 pages, and then of any order. */
	for (char order[] = "1"; order[0] <= '4'; order[0]++) {
		write_file(test, DEBUGFS "fail_page_alloc/min-order", order);
		taken += take_all_in_a_shortage(cache, GFP_KERNEL, objs + taken, n);
		if (order[0] == '1')
			KUNIT_EXPECT_EQ(test, subject_cell(test, "pages"),
					n + subject_cell(test, "free"));
	}
	KUNIT_ASSERT_EQ(test, taken, 4 * n);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), taken);
	expect_apart(test, objs, taken, 3000);
	shuffle(objs, taken);
	free_many(cache, objs, taken);
	expect_whole(test, cache, SUBJECT);
}

static void guard_checks_large_objects(struct kunit *test)
{
	need_pool_pages(test);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, sizes[i],
			ARGS(.flags = SGIPOOL_GUARD, .align = i % 2 ? 4096 : 0));
		u8 **objs = (u8 **)alloc_many(test, must(test, cache), 4);

		objs[0][sizes[i]] = 0;
		EXPECT_REPORT(test, sgipool_cache_free(cache, objs[0]), "overflow", SUBJECT);
		objs[1][-1] = 0;
		EXPECT_REPORT(test, sgipool_cache_free(cache, objs[1]), "underflow", SUBJECT);
		EXPECT_REPORT(test, sgipool_cache_free(cache, objs[2] + sizes[i] - 1),
			      "invalid pointer", SUBJECT);
		free_many(cache, (void **)objs + 2, 2);
		EXPECT_REPORT(test, sgipool_cache_free(cache, objs[2]), "double free", SUBJECT);
		objs[3][sizes[i] - 1] = MARK;
		EXPECT_REPORT(test, sgipool_cache_shrink(cache), "use after free", SUBJECT);
		sgipool_cache_destroy(cache);
	}
}

/* Enough is freed at once that blocks are released while the reader still looks. */
static void type_safe_blocks_outlast_readers(struct kunit *test)
{
	for (int i = 0; i < 4; i++) {
		size_t size = i % 2 ? 3000 : 256, n = MANY(SZ_8M) / size, changed = 0;
		struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, size,
			ARGS(.flags = TYPESAFE | (i / 2 ? SGIPOOL_GUARD : 0)));
		void **objs = alloc_many(test, must(test, cache), n);
		struct page *page, *next;
		LIST_HEAD(taken);

		for (size_t k = 0; k < n; k++)
			memset(objs[k], MARK, size);
		rcu_read_lock();
		free_many(cache, objs, n);
		/* Any page that went back too soon is likely to be among these. */
		for (int k = 0; k < 500 && (page = alloc_page(GFP_ATOMIC | __GFP_ZERO)); k++)
			list_add(&page->lru, &taken);
		for (size_t k = 0; k < n; k++)
			changed += !is_filled(objs[k], MARK, size);
		rcu_read_unlock();
		list_for_each_entry_safe(page, next, &taken, lru)
			__free_page(page);
		KUNIT_EXPECT_EQ_MSG(test, changed, 0, "in round %d", i);
		KUNIT_EXPECT_LT(test, subject_cell(test, "held"), SZ_4M);
		sgipool_cache_destroy(cache);
	}
}

static void type_safe_objects_keep_their_state_and_their_type(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 40, ARGS(.flags = TYPESAFE));
	const gfp_t others[] = { GFP_KERNEL_ACCOUNT, GFP_KERNEL | __GFP_DMA };
	void *obj;

	need_fast_paths(test);
	obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	sgipool_cache_free(cache, memset(obj, MARK, 40));
	KUNIT_ASSERT_PTR_EQ(test, sgipool_cache_alloc(cache, GFP_KERNEL), obj);
	KUNIT_EXPECT_TRUE(test, is_filled(obj, MARK, 40));
	sgipool_cache_free(cache, obj);

	/* kmalloc() has no size of 40, and is not type-safe. */
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		obj = must(test, sgipool_cache_alloc(cache, others[i]));
		KUNIT_EXPECT_FALSE(test, sgipool_owns(obj));
		KUNIT_EXPECT_EQ(test, ksize(obj), 40);
		sgipool_cache_free(cache, obj);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_flag_decides_the_backing),
	KUNIT_CASE(the_slab_flag_gives_slab_objects),
	KUNIT_CASE(a_free_by_other_code_is_no_leak),
	KUNIT_CASE(large_objects_are_whole_and_apart),
	KUNIT_CASE(clearing_stays_within_the_object),
	KUNIT_CASE_SLOW(every_block_is_as_small_and_dense_as_a_slab),
	KUNIT_CASE(a_refill_falls_back_to_smaller_blocks),
	KUNIT_CASE(guard_checks_large_objects),
	KUNIT_CASE_SLOW(type_safe_blocks_outlast_readers),
	KUNIT_CASE(type_safe_objects_keep_their_state_and_their_type),
	{}
};

SUITE("pooled", cases);
