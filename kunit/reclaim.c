// SPDX-License-Identifier: GPL-2.0
/* Memory goes back: by a shrink, by the shrinker, and by itself. */

#include <linux/delay.h>
#include <linux/swap.h>

#include "support/support.h"

#define SIZE	64
#define BYTES	(guard_mode ? MANY(SZ_1M) : SZ_1M)
#define COUNT	(BYTES / SIZE)

static void shrink_is_blind_to_the_order_of_frees(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);

	need_pool_pages(test);
	for (int order = 0; order < 3; order++) {
		void **objs = alloc_many(test, cache, COUNT);

		KUNIT_EXPECT_GE(test, subject_cell(test, "pages"), BYTES / PAGE_SIZE);
		if (order == 2)
			shuffle(objs, COUNT);
		for (size_t i = 0; i < COUNT; i++)
			sgipool_cache_free(cache, objs[order == 1 ? COUNT - 1 - i : i]);
		sgipool_cache_shrink(cache);
		KUNIT_EXPECT_EQ_MSG(test, subject_cell(test, "pages"), 0, "order %d", order);
	}
}

static void pages_go_back_clean(struct kunit *test)
{
	need_pool_pages(test);
	for (int destroy = 0; destroy < 2; destroy++) {
		struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, SIZE, NULL));
		void **objs = alloc_many(test, cache, COUNT);
		size_t kept = 0;

		free_many(cache, objs, COUNT);
		if (destroy)
			sgipool_cache_destroy(cache);
		else
			sgipool_cache_shrink(cache);
		/* A guarded heap's pages go back after a grace period. */
		if (guard_mode)
			rcu_barrier();
		for (size_t i = 0; i < COUNT; i++)
			kept += sgipool_owns(objs[i]) || page_ref_count(virt_to_page(objs[i]));
		/* The kernel may have taken a page or two since. */
		KUNIT_EXPECT_LE(test, kept, 4 * PAGE_SIZE / SIZE);
		if (!destroy)
			sgipool_cache_destroy(cache);
	}
}

static void refills_stay_bounded(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 512, NULL);
	void *objs[100];

	need_pool_pages(test);
	for (int round = 0; round < MANY(1000); round++) {
		for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
			objs[i] = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
		if (round % 111 == 0)
			KUNIT_EXPECT_LE(test, subject_cell(test, "free"), SZ_64K / 512);
		free_many(cache, objs, ARRAY_SIZE(objs));
		sgipool_cache_shrink(cache);
	}
	KUNIT_EXPECT_EQ(test, subject_cell(test, "pages"), 0);
}

static void refills_come_in_batches(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	void **objs;

	need_fast_paths(test);
	objs = alloc_many(test, cache, 1);
	KUNIT_EXPECT_GT(test, list_length(test, SUBJECT, "cpu0"), 1);
	KUNIT_EXPECT_EQ_MSG(test, subject_cell(test, "pages"), 1, "a cold cache starts small");
	free_many(cache, objs, 1);
	KUNIT_EXPECT_PTR_EQ(test, sgipool_cache_alloc(cache, GFP_KERNEL), objs[0]);
	free_many(cache, objs, 1);
}

/* Frees all but one object of each page. Those are moved to the front, and counted. */
static size_t pin_each_page(struct kunit *test, struct sgipool_cache *cache, void **objs)
{
	size_t pins = 0;

	expect_apart(test, objs, COUNT, SIZE);
	for (size_t i = 0; i < COUNT; i++)
		if (pins && virt_to_page(objs[pins - 1]) == virt_to_page(objs[i]))
			sgipool_cache_free(cache, objs[i]);
		else
			objs[pins++] = objs[i];
	return pins;
}

static void holes_fill_before_new_pages(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	size_t pins, holes;
	void **objs, **more;

	need_pool_pages(test);
	objs = alloc_many(test, cache, COUNT);
	pins = pin_each_page(test, cache, objs);
	sgipool_cache_shrink(cache);
	holes = subject_cell(test, "free");
	KUNIT_EXPECT_GE(test, holes, COUNT - pins);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "pages"), pins);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "releasable"), 0);

	more = alloc_many(test, cache, holes);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "pages"), pins);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "free"), 0);
	free_many(cache, more, holes);
	free_many(cache, objs, pins);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "releasable"),
			subject_cell(test, "pages") * PAGE_SIZE);
}

static void lists_and_depot_are_bounded(struct kunit *test)
{
	static const size_t sizes[] = { 24, 128, 200, 512 };

	need_fast_paths(test);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, sizes[i], NULL);
		size_t n = roundup(3 * SZ_1M / sizes[i], 100), on_cpu = 0, in_depot = 0;
		void **objs = alloc_many(test, must(test, cache), n);

		/* Look at many points, since the lists fill and spill in turn. */
		for (size_t done = 0; done < n; done += n / 100) {
			free_many(cache, objs + done, n / 100);
			on_cpu = max_t(size_t, on_cpu, list_length(test, SUBJECT, "cpu0"));
			in_depot = max_t(size_t, in_depot, list_length(test, SUBJECT, "depot"));
		}
		KUNIT_EXPECT_LE(test, on_cpu, min_t(size_t, 512, SZ_64K / sizes[i]));
		KUNIT_EXPECT_LE(test, in_depot * sizes[i], SZ_2M);
		KUNIT_EXPECT_GT(test, in_depot, 0);
		sgipool_cache_destroy(cache);
	}
}

static void idle_memory_ages_out(struct kunit *test)
{
	struct sgipool_cache *idle = subject(test, SIZE, NULL);
	struct sgipool_cache *busy = sgipool_kunit_cache_create(test, "busy", SIZE, NULL);
	unsigned long deadline = jiffies + 10 * HZ;
	long few_pages = SZ_256K / PAGE_SIZE;

	need_pool_pages(test);
	churn(test, idle, 3 * COUNT);
	churn(test, busy, COUNT);
	/* The busy cache keeps using the top of its depot, and never the rest. */
	while (time_before(jiffies, deadline) &&
	       (subject_cell(test, "pages") || cell(test, "caches", "busy", "pages") > few_pages)) {
		churn(test, busy, COUNT / 16);
		msleep(50);
	}
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "depot"), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "pages"), 0);
	KUNIT_EXPECT_LE(test, cell(test, "caches", "busy", "pages"), few_pages);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "cpu"), 0);
	expect_whole(test, idle, SUBJECT);
}

static long all_pages(struct kunit *test)
{
	return total(test, "classes", "pages") + total(test, "caches", "pages");
}

static void drop_caches_empties_every_cpu(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	unsigned long deadline;
	unsigned int cpu;

	need_pool_pages(test);
	for_each_online_cpu(cpu) {
		move_to_cpu(cpu);
		churn(test, cache, COUNT);
		for (size_t size = 8; size <= SGIPOOL_MAX_CLASS_SIZE; size += 8)
			sgipool_free(must(test, sgipool_alloc(size, GFP_KERNEL)));
	}
	drop_caches(test);
	deadline = jiffies + HZ;
	while (all_pages(test) && time_before(jiffies, deadline))
		msleep(20);
	KUNIT_EXPECT_EQ(test, all_pages(test), 0);
	expect_whole(test, cache, SUBJECT);
}

static unsigned long pages_credited_to_reclaim(struct kunit *test)
{
	struct reclaim_state state = {};

	current->reclaim_state = &state;
	drop_caches(test);
	current->reclaim_state = NULL;
	return state.reclaimed;
}

static void reclaim_sees_true_progress(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	void **objs;
	size_t pins;

	need_pool_pages(test);
	drop_caches(test);
	objs = alloc_many(test, cache, COUNT);
	pins = pin_each_page(test, cache, objs);
	/* Other shrinkers add a few pages, and the CPUs' lists are drained elsewhere. */
	KUNIT_EXPECT_LT(test, pages_credited_to_reclaim(test), pins / 2);
	KUNIT_EXPECT_GE(test, subject_cell(test, "pages"), pins);
	free_many(cache, objs, pins);
	sgipool_cache_shrink(cache);

	churn(test, cache, COUNT);
	KUNIT_EXPECT_GT(test, pages_credited_to_reclaim(test), pins / 2);
}

static unsigned long count_nothing(struct shrinker *shrinker, struct shrink_control *control)
{
	return 0;
}

/* Walks back through the kernel's list of shrinkers, from one of our own. */
static struct shrinker *heap_shrinker(struct kunit *test)
{
	struct shrinker *marker = must(test, shrinker_alloc(0, KBUILD_MODNAME)), *found = marker;
	char name[64] = "";

	marker->count_objects = count_nothing;
	shrinker_register(marker);
	while (!strstarts(name, "reclaim_count ")) {
		found = list_prev_entry(found, list);
		snprintf(name, sizeof(name), "%ps", found->count_objects);
	}
	shrinker_free(marker);
	return found;
}

static void shrinker_releases_in_proportion(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	struct shrink_control control = { .gfp_mask = GFP_KERNEL };
	struct shrinker *shrinker;
	unsigned long count;
	long pages;

	need_pool_pages(test);
	shrinker = heap_shrinker(test);
	drop_caches(test);
	KUNIT_EXPECT_EQ(test, shrinker->count_objects(shrinker, &control), 0);
	churn(test, cache, COUNT);
	pages = subject_cell(test, "pages");
	count = shrinker->count_objects(shrinker, &control);
	/* Nothing is live, and it counts in units of 64 bytes. */
	KUNIT_EXPECT_EQ(test, count * 64, pages * PAGE_SIZE);

	control.nr_to_scan = count / 4;
	shrinker->scan_objects(shrinker, &control);
	KUNIT_EXPECT_GT(test, subject_cell(test, "pages"), pages * 5 / 8);
	KUNIT_EXPECT_LT(test, subject_cell(test, "pages"), pages * 7 / 8);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(shrink_is_blind_to_the_order_of_frees),
	KUNIT_CASE(pages_go_back_clean),
	KUNIT_CASE(refills_stay_bounded),
	KUNIT_CASE(refills_come_in_batches),
	KUNIT_CASE(holes_fill_before_new_pages),
	KUNIT_CASE(lists_and_depot_are_bounded),
	KUNIT_CASE(idle_memory_ages_out),
	KUNIT_CASE(drop_caches_empties_every_cpu),
	KUNIT_CASE(reclaim_sees_true_progress),
	KUNIT_CASE(shrinker_releases_in_proportion),
	{}
};

SUITE("reclaim", cases);
