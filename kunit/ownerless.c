// SPDX-License-Identifier: GPL-2.0
/* A free after its cache was destroyed with a leak is reported, and ignored. */

#include "support/ways.h"

#define PATTERN		0x77
#define HEIRS		4

/* Takes and overwrites whatever memory the destroy gave back, for the rest of the test. */
static void reuse_memory(struct kunit *test)
{
	for (size_t size = 32; size <= SZ_8K; size *= 2) {
		for (int i = 0; i < MANY(40); i++) {
			memset(zeroed(test, size, 1), 0xa5, size);
			memset(zeroed(test, size * 3 / 4, 1), 0xa5, size * 3 / 4);
		}
	}
}

static void free_and_wait(const struct way *way, struct sgipool_cache *cache, struct victim *victim)
{
	way->free(cache, victim);
	sgipool_rcu_barrier();
}

static void try_each_way(struct kunit *test, struct sgipool_cache *gone, struct victim *victim,
			 bool pooled)
{
	int reports;

	for (const struct way *way = ways_to_free; way->free; way++) {
		/* Without its cache, slab memory cannot be told from kmalloc()'s. */
		if (way->front && !pooled)
			continue;
		atomic_set(&victims_destructed, 0);
		reports = count_reports(test, free_and_wait(way, gone, victim), "ownerless object");
		KUNIT_EXPECT_EQ_MSG(test, reports, 1, "%ps", way->free);
		KUNIT_EXPECT_EQ_MSG(test, atomic_read(&victims_destructed), 0, "%ps", way->free);
		KUNIT_EXPECT_TRUE_MSG(test, is_filled(victim->text, PATTERN, sizeof(victim->text)),
				      "%ps", way->free);
	}
}

/* New caches are likely to lie where the old one did, and so is other memory. */
static void check_leak(struct kunit *test, const struct sgipool_cache_args *args, gfp_t gfp,
		       bool heirs_first)
{
	struct sgipool_cache *gone, *heirs[HEIRS];
	struct victim *victim;
	bool pooled;

	configure_victims(args);
	KUNIT_ASSERT_EQ(test, sgipool_create(victims), 0);
	gone = sgipool_cache_of(victims);
	victim = memset(must(test, sgipool_obj_alloc(victims, gfp)), PATTERN, sizeof(*victim));
	pooled = sgipool_owns(victim);
	EXPECT_REPORT(test, sgipool_destroy(victims), "leak", "victims", " 1 ");

	if (!heirs_first)
		reuse_memory(test);
	for (int i = 0; i < HEIRS; i++) {
		heirs[i] = subject(test, sizeof(*victim), args);
		churn(test, heirs[i], 1);
	}
	try_each_way(test, gone, victim, pooled);
	for (int i = 0; i < HEIRS; i++) {
		void *obj = must(test, sgipool_cache_alloc(heirs[i], gfp));

		KUNIT_EXPECT_PTR_NE(test, obj, (void *)victim);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(heirs[i]), 1);
		sgipool_cache_free(heirs[i], obj);
	}
}

static void check_kind(struct kunit *test, const struct sgipool_cache_args *args, gfp_t gfp)
{
	check_leak(test, args, gfp, false);
	check_leak(test, args, gfp, true);
}

static void of_a_plain_cache(struct kunit *test)
{
	check_kind(test, ARGS(), GFP_KERNEL);
}

static void of_a_guarded_cache(struct kunit *test)
{
	check_kind(test, ARGS(.flags = SGIPOOL_GUARD), GFP_KERNEL);
}

static void of_a_cache_with_a_reserve_and_a_limit(struct kunit *test)
{
	check_kind(test, ARGS(.reserve = 2, .limit = 2), GFP_KERNEL);
}

static void of_a_slab_backed_cache(struct kunit *test)
{
	check_kind(test, ARGS(.align = 2 * SGIPOOL_MAX_POOLED_SIZE, .reserve = 2), GFP_KERNEL);
}

static void of_slab_memory_from_a_pooled_cache(struct kunit *test)
{
	check_kind(test, ARGS(), GFP_KERNEL_ACCOUNT);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(of_a_plain_cache),
	KUNIT_CASE(of_a_guarded_cache),
	KUNIT_CASE(of_a_cache_with_a_reserve_and_a_limit),
	KUNIT_CASE(of_a_slab_backed_cache),
	KUNIT_CASE(of_slab_memory_from_a_pooled_cache),
	{}
};

SUITE("ownerless", cases);
