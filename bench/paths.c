// SPDX-License-Identifier: GPL-2.0
/* The workloads for the paths that real modules take. Each sees only its side's calls. */
#include <linux/workqueue.h>

#include "bench.h"
#include "compat.h"

#define PAIRS		8192
#define BURST		16
#define REMOTE_BURST	256
#define BULK		64
#define MAX_MIXED	1024
#define RCU_OBJECTS	262144
/* How many objects "near-limit" leaves room for. */
#define NEAR		3

static void measure_pairs(struct run *run, bool (*pairs)(void *cache, size_t size, size_t n))
{
	bool ok = pairs(run->cache, run->size, PAIRS);

	start(run);
	for (u64 end = run->ops + run->min_ops; ok && run->ops < end; run->ops += PAIRS)
		ok = pairs(run->cache, run->size, PAIRS);
	stop(run);
	run->failed |= !ok;
}

static void pairs(struct run *run)
{
	measure_pairs(run, run->calls->pairs);
}

static void above_128(struct run *run)
{
	measure_pairs(run, run->calls->pairs_above_128);
}

static void above_4096(struct run *run)
{
	measure_pairs(run, run->calls->pairs_above_4096);
}

/* A cache that the kernel made, here one of kmalloc()'s that no magazine serves. */
static void foreign(struct run *run)
{
	void *own = run->cache;

	run->cache = kmalloc_caches[KMALLOC_RECLAIM][kmalloc_index(64)];
	pairs(run);
	run->cache = own;
}

/* A pooled cache creates its kmem_cache in the background. */
static void charged(struct run *run)
{
	run->failed = !run->calls->pairs_charged(run->cache, run->size, 1);
	schedule_timeout_uninterruptible(HZ / 10);
	measure_pairs(run, run->calls->pairs_charged);
}

/* Adds @n live objects, which side_release() frees. */
static void hold(struct run *run, size_t n)
{
	while (n-- && !run->failed) {
		run->failed = !run->calls->fill(run->cache, run->size, run->objs + run->live, 1);
		run->live += !run->failed;
	}
}

static long hold_a_share(void *data)
{
	struct run *run = data;

	hold(run, run->recipe->limit / 2 / num_online_cpus());
	return 0;
}

static long pairs_here(void *run)
{
	pairs(run);
	return 0;
}

/* The CPUs take turns, since the cycle counter would count them all together. */
static void on_each_cpu_in_turn(struct run *run, long (*fn)(void *run))
{
	int cpu;

	for_each_online_cpu(cpu)
		work_on_cpu(cpu, fn, run);
}

static void half_used(struct run *run)
{
	on_each_cpu_in_turn(run, hold_a_share);
	on_each_cpu_in_turn(run, pairs_here);
}

static void near_limit(struct run *run)
{
	hold(run, run->recipe->limit - NEAR);
	measure_pairs(run, run->calls->pairs_counted);
}

/* Frees what a fill has left, even one that failed. */
static void drain_filled(struct run *run, size_t n)
{
	size_t filled = 0;

	while (unlikely(run->failed) && filled < n && run->objs[filled])
		filled++;
	run->calls->drain(run->cache, run->objs, run->failed ? filled : n);
}

static void burst_once(struct run *run, size_t n, int nid)
{
	if (nid == NUMA_NO_NODE)
		run->failed = !run->calls->fill(run->cache, run->size, run->objs, n);
	else
		run->failed = !run->calls->fill_node(run->cache, run->size, run->objs, n, nid);
	drain_filled(run, n);
}

static void bursts_from(struct run *run, size_t n, int nid)
{
	burst_once(run, n, nid);
	start(run);
	for (; !run->failed && run->ops < run->min_ops; run->ops += n)
		burst_once(run, n, nid);
	stop(run);
}

static void bursts(struct run *run)
{
	bursts_from(run, BURST, NUMA_NO_NODE);
}

static void bursts_of_256(struct run *run)
{
	bursts_from(run, 256, NUMA_NO_NODE);
}

static void bursts_of_8192(struct run *run)
{
	bursts_from(run, 8192, NUMA_NO_NODE);
}

static void bulks(struct run *run)
{
	start(run);
	for (; !run->failed && run->ops < run->min_ops; run->ops += BULK)
		run->failed = !run->calls->bulk(run->cache, run->size, run->objs, BULK);
	stop(run);
}

static void draw_picks(struct run *run)
{
	for (size_t i = 0; i < PICKS; i++) {
		run->picks[i].slot = random_below(run, LIVE_SET);
		run->picks[i].size = 1 + random_below(run, MAX_MIXED);
	}
}

static void replacement(struct run *run)
{
	draw_picks(run);
	hold(run, LIVE_SET);
	if (run->failed)
		return;
	run->calls->replace(run->cache, run->size, run->objs, run->picks, LIVE_SET);
	start(run);
	run->calls->replace(run->cache, run->size, run->objs, run->picks, PICKS);
	stop(run);
	run->ops = PICKS;
}

/* Gives every slot an object of a random size, or with a @largest of 0 frees them all. */
static void mixed_fill(struct run *run, size_t largest)
{
	for (size_t i = 0; i < LIVE_SET; i++) {
		run->picks[i].slot = i;
		run->picks[i].size = largest ? 1 + random_below(run, largest) : 0;
	}
	run->calls->replace_mixed(run->objs, run->picks, LIVE_SET);
}

static void mixed_replacement(struct run *run)
{
	memset(run->objs, 0, LIVE_SET * sizeof(*run->objs));
	mixed_fill(run, MAX_MIXED);
	draw_picks(run);
	run->calls->replace_mixed(run->objs, run->picks, LIVE_SET);
	draw_picks(run);
	start(run);
	run->calls->replace_mixed(run->objs, run->picks, PICKS);
	stop(run);
	run->ops = PICKS;
	mixed_fill(run, 0);
}

static void cold_and_shuffled(struct run *run)
{
	start(run);
	run->failed = !run->calls->fill(run->cache, run->size, run->objs, SHUFFLED);
	stop(run);
	if (!run->failed)
		shuffle(run, SHUFFLED);
	start(run);
	drain_filled(run, SHUFFLED);
	stop(run);
	run->ops = SHUFFLED;
}

/* Bursts that @taker allocates and @giver frees, for long enough to fill any depot. */
static void handed_over(struct run *run, const struct calls *taker, const struct calls *giver)
{
	start(run);
	for (; !run->failed && run->ops < SHUFFLED; run->ops += BURST) {
		run->failed = !taker->fill(run->cache, run->size, run->objs, BURST);
		if (!run->failed)
			giver->drain(run->cache, run->objs, BURST);
	}
	stop(run);
}

static void others_free(struct run *run)
{
	handed_over(run, run->calls, &slub_calls);
}

static void others_allocate(struct run *run)
{
	handed_over(run, &slub_calls, run->calls);
}

static void from_own_node(struct run *run)
{
	bursts_from(run, REMOTE_BURST, numa_node_id());
}

/* A CPU on another node, or nr_cpu_ids. */
unsigned int far_cpu(void)
{
	int cpu;

	for_each_online_cpu(cpu)
		if (cpu_to_node(cpu) != numa_node_id() && node_state(cpu_to_node(cpu), N_MEMORY))
			return cpu;
	return nr_cpu_ids;
}

static void from_far_node(struct run *run)
{
	bursts_from(run, REMOTE_BURST, cpu_to_node(far_cpu()));
}

static long fill_here(void *data)
{
	struct run *run = data;

	start(run);
	run->failed = !run->calls->fill(run->cache, run->size, run->objs, REMOTE_BURST);
	stop(run);
	return 0;
}

static void freed_far_away(struct run *run)
{
	for (; !run->failed && run->ops < run->min_ops; run->ops += REMOTE_BURST) {
		work_on_cpu(far_cpu(), fill_here, run);
		start(run);
		drain_filled(run, REMOTE_BURST);
		stop(run);
	}
}

/*
 * Counts all that the only CPU does until the cache is gone, whichever task does it. While
 * the CPU is idle its counter runs on, at one for each nanosecond.
 */
static void by_rcu(struct run *run)
{
	u64 idle = bench_idle_us();

	start(run);
	for (; !run->failed && run->ops < RCU_OBJECTS; run->ops += REMOTE_BURST) {
		run->failed = !run->calls->pairs_rcu(run->cache, run->size, REMOTE_BURST);
		cond_resched();
	}
	side_close(run);
	stop(run);
	run->cost -= (bench_idle_us() - idle) * NSEC_PER_USEC;
}

/* 32 MiB of objects, and no more than there is room for. */
static void large_cache(struct run *run)
{
	hold(run, min(SZ_32M / run->size, MILLION));
}

static void set_up_once(void *obj)
{
	*(long *)obj = 1;
}

#define SIZES(...)	.sizes = (const unsigned int []){ __VA_ARGS__, 0 }
#define PATH(way, ...)	BIT(SIDE_CACHE) | BIT(SIDE_KMEM), .calls = &way##_calls, \
			.recipe = { __VA_ARGS__ }
#define SPREAD		SIZES(56), .two_cpus = true
#define ALL_TASKS	SIZES(56), .fresh = true, .counts_all = true
#define UP_TO_256	SIZES(16, 56, 128, 256)
#define TYPESAFE	.typesafe = true

/* scripts/bench reads the names from here. */
const struct workload paths[] = {
	{ "plain",           pairs,      PATH(inline), SIZES(56, 64, 72) },
	{ "out-of-line",     pairs,      PATH(out_of_line), SIZES(56) },
	{ "dropin",          pairs,      PATH(dropin), SIZES(56, 72) },
	{ "init-once",       pairs,      PATH(inline, .init_once = set_up_once), SIZES(56) },
	{ "typesafe",        pairs,      PATH(inline, TYPESAFE), SIZES(56) },
	{ "typesafe-dropin", pairs,      PATH(dropin, TYPESAFE), SIZES(56) },
	{ "reserve",         half_used,  PATH(inline, .reserve = 64), SPREAD },
	{ "limit-65536",     half_used,  PATH(inline, .limit = 65536), SPREAD },
	{ "limit-1024",      half_used,  PATH(inline, .limit = 1024), SPREAD },
	{ "near-limit",      near_limit, PATH(inline, .limit = 1024), SPREAD },
	{ "large",           bursts,     PATH(inline), SIZES(600, 1024, 2048, 3000, 4096) },
	{ "rcu",             by_rcu,     PATH(inline), ALL_TASKS },
	{ "rcu-dropin",      by_rcu,     PATH(dropin), ALL_TASKS },
	{ "own-node",        from_own_node,  PATH(inline), SIZES(56), .two_nodes = true },
	{ "from-far-node",   from_far_node,  PATH(inline), SIZES(56), .two_nodes = true },
	{ "freed-far-away",  freed_far_away, PATH(inline), SIZES(56), .two_nodes = true },
	{ "above-128",        above_128, PATH(inline), SIZES(ABOVE_128) },
	{ "above-128-dropin", above_128, PATH(dropin), SIZES(ABOVE_128) },
	{ "charged",          charged,   PATH(inline), SIZES(56) },
	{ "charged-dropin",   charged,   PATH(dropin), SIZES(56) },
	{ "slab-backed",      pairs,     PATH(inline, .on_slab = true), SIZES(1024) },
	{ "above-4096",       above_4096, PATH(inline), SIZES(ABOVE_4096) },
	{ "header",           pairs,      PATH(header), SIZES(56) },
	{ "header-mixed",     mixed_replacement, PATH(header), SIZES(MAX_MIXED) },
	{ "header-256",       bursts_of_256,     PATH(header), UP_TO_256 },
	{ "header-8192",      bursts_of_8192,    PATH(header), UP_TO_256 },
	{ "header-replace",   replacement,       PATH(header), UP_TO_256 },
	{ "header-large",     bursts,     PATH(header), SIZES(1024, 4096) },
	{ "header-bulk",      bulks,      PATH(header), SIZES(56) },
	{ "header-rcu",       by_rcu,     PATH(header), ALL_TASKS },
	{ "header-cold",      cold_and_shuffled, PATH(header), SIZES(56, 256), .fresh = true },
	{ "header-others-free",  others_free,     PATH(header), SIZES(56) },
	{ "header-others-alloc", others_allocate, PATH(header), SIZES(56) },
	{ "header-foreign",   foreign,    PATH(header), SIZES(56) },
	{ "header-above-4096", above_4096, PATH(header), SIZES(ABOVE_4096) },
	{ "header-charged",   charged,    PATH(header), SIZES(56) },
	{ "header-cgroup",    charged,    PATH(header), SIZES(56), .by_name = true },
	{ "density-large",    large_cache, PATH(inline), .weighs_live = true,
					   SIZES(456, 1096, 2056, 3000) },
	{ "density-init-once", large_cache, PATH(inline, .init_once = set_up_once),
					    .weighs_live = true, SIZES(512, 4096) },
	{ }
};
