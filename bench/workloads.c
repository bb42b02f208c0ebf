// SPDX-License-Identifier: GPL-2.0
/* The workloads. None knows which side it runs: it sees only that side's loops. */
#include <linux/interrupt.h>
#include <linux/sort.h>
#include <linux/workqueue.h>

#include "bench.h"

#define BULK		64
#define SMALL_BATCH	256
#define LARGE_BATCH	8192
/* How many small batches one CPU may be ahead of the other. */
#define RING		8
/* A million objects take this many at a time, with a chance to schedule between. */
#define COLD_STEP	10000

/* Measures steps of @n operations, after one that undoes the other sides' turns. */
static __always_inline void repeat(struct run *run, bool (*step)(struct run *run, size_t n),
				   size_t n)
{
	bool ok = step(run, n);

	start(run);
	for (; ok && run->ops < run->min_ops; run->ops += n)
		ok = step(run, n);
	stop(run);
	run->failed = !ok;
}

static __always_inline bool fill_and_drain(struct run *run, fill_fn *fill, drain_fn *drain,
					   size_t n)
{
	if (!fill(run->cache, run->objs, n))
		return false;
	drain(run->cache, run->objs, n);
	return true;
}

static bool pairs_step(struct run *run, size_t n)
{
	return run->loops->pairs(run->cache, n);
}

static bool pairs_zeroed_step(struct run *run, size_t n)
{
	return run->loops->pairs_zeroed(run->cache, n);
}

static bool pairs_new_step(struct run *run, size_t n)
{
	return run->loops->pairs_new(run->cache, n);
}

static bool irqs_off_pairs_step(struct run *run, size_t n)
{
	bool ok;

	local_irq_disable();
	ok = run->loops->pairs_atomic(run->cache, n);
	local_irq_enable();
	return ok;
}

static bool batch_step(struct run *run, size_t n)
{
	return fill_and_drain(run, run->loops->fill, run->loops->drain, n);
}

static bool zeroed_step(struct run *run, size_t n)
{
	return fill_and_drain(run, run->loops->fill_zeroed, run->loops->drain, n);
}

static bool atomic_step(struct run *run, size_t n)
{
	return fill_and_drain(run, run->loops->fill_atomic, run->loops->drain, n);
}

/* Runs batches of @batch with interrupts off, where masking them again costs little. */
static bool irqs_off(struct run *run, size_t batch, size_t n)
{
	bool ok = true;

	local_irq_disable();
	for (; ok && n; n -= batch)
		ok = atomic_step(run, batch);
	local_irq_enable();
	cond_resched();
	return ok;
}

static bool irqs_off_256_step(struct run *run, size_t n)
{
	return irqs_off(run, SMALL_BATCH, n);
}

static bool irqs_off_8192_step(struct run *run, size_t n)
{
	return irqs_off(run, LARGE_BATCH, n);
}

static bool bulk_step(struct run *run, size_t n)
{
	return fill_and_drain(run, run->loops->fill_bulk, run->loops->drain_bulk, n);
}

static bool replace_step(struct run *run, size_t n)
{
	return run->loops->replace(run->cache, run->objs, run->picks + run->ops % PICKS, n);
}

static void pairs(struct run *run)
{
	repeat(run, pairs_step, LARGE_BATCH);
}

static void pairs_zeroed(struct run *run)
{
	repeat(run, pairs_zeroed_step, LARGE_BATCH);
}

static void pairs_new(struct run *run)
{
	repeat(run, pairs_new_step, LARGE_BATCH);
}

static void irqs_off_pairs(struct run *run)
{
	repeat(run, irqs_off_pairs_step, LARGE_BATCH);
}

static void batch_64(struct run *run)
{
	repeat(run, batch_step, BULK);
}

static void batch_256(struct run *run)
{
	repeat(run, batch_step, SMALL_BATCH);
}

static void batch_8192(struct run *run)
{
	repeat(run, batch_step, LARGE_BATCH);
}

static void zeroed(struct run *run)
{
	repeat(run, zeroed_step, SMALL_BATCH);
}

static void irqs_off_256(struct run *run)
{
	repeat(run, irqs_off_256_step, LARGE_BATCH);
}

static void irqs_off_8192(struct run *run)
{
	repeat(run, irqs_off_8192_step, LARGE_BATCH);
}

static void bulk(struct run *run)
{
	repeat(run, bulk_step, BULK);
}

static void bulk_256(struct run *run)
{
	repeat(run, bulk_step, SMALL_BATCH);
}

void shuffle(struct run *run, size_t n)
{
	while (n > 1) {
		size_t other = random_below(run, n--);

		swap(run->objs[n], run->objs[other]);
	}
}

static void shuffled(struct run *run)
{
	start(run);
	run->failed = !run->loops->fill(run->cache, run->objs, SHUFFLED);
	stop(run);
	if (run->failed)
		return;
	shuffle(run, SHUFFLED);
	start(run);
	run->loops->drain(run->cache, run->objs, SHUFFLED);
	stop(run);
	run->ops = SHUFFLED;
}

/* A new cache hands objects out in address order, which the CPU prefetches. This ends that. */
static bool age(struct run *run)
{
	while (run->live < LIVE_SET && side_add(run, run->size))
		;
	shuffle(run, run->live);
	side_release(run);
	return !run->failed;
}

static void aged_8192(struct run *run)
{
	if (age(run))
		batch_8192(run);
}

static void irqs_off_aged(struct run *run)
{
	if (age(run))
		irqs_off_8192(run);
}

static size_t random_size(struct run *run)
{
	return run->size == MIXED ? 1 + random_below(run, SGIPOOL_MAX_CLASS_SIZE) : run->size;
}

static void replace(struct run *run)
{
	size_t i;

	for (i = 0; i < PICKS; i++) {
		run->picks[i].slot = random_below(run, LIVE_SET);
		run->picks[i].size = random_size(run);
	}
	while (run->live < LIVE_SET)
		if (!side_add(run, random_size(run)))
			return;
	repeat(run, replace_step, LIVE_SET);
}

static void cold(struct run *run)
{
	size_t i;

	start(run);
	for (; run->ops < MILLION; run->ops += COLD_STEP) {
		run->failed = !run->loops->fill(run->cache, run->objs + run->ops, COLD_STEP);
		if (run->failed)
			break;
		cond_resched();
	}
	for (i = 0; i < run->ops; i += COLD_STEP) {
		run->loops->drain(run->cache, run->objs + i, COLD_STEP);
		cond_resched();
	}
	side_shrink(run);
	stop(run);
}

static const struct client *client_of(const struct run *run)
{
	return run->side == SIDE_FRONT ? &pooled_client : &slub_client;
}

static bool client_step(struct run *run, size_t n)
{
	return client_of(run)->job(run->text, n);
}

/* An operation here is a byte of the text. */
static void client(struct run *run)
{
	run->failed = client_of(run)->init();
	if (run->failed)
		return;
	repeat(run, client_step, run->text_size);
	client_of(run)->exit();
}

struct softirq_job {
	struct tasklet_struct tasklet;
	struct completion done;
	struct run *run;
};

static void in_tasklet(struct tasklet_struct *tasklet)
{
	struct softirq_job *job = container_of(tasklet, struct softirq_job, tasklet);

	repeat(job->run, atomic_step, SMALL_BATCH);
	complete(&job->done);
}

static void softirq(struct run *run)
{
	struct softirq_job job = { .done = COMPLETION_INITIALIZER_ONSTACK(job.done), .run = run };

	tasklet_setup(&job.tasklet, in_tasklet);
	tasklet_schedule(&job.tasklet);
	wait_for_completion(&job.done);
	tasklet_kill(&job.tasklet);
}

/* The other CPU's half of a workload. The counters are each written by one CPU. */
struct partner {
	struct work_struct work;
	struct run run;
	void (*half)(struct partner *partner);
	atomic_t arrived;
	unsigned long filled ____cacheline_aligned;
	bool finished;
	unsigned long drained ____cacheline_aligned;
};

static void meet(struct partner *partner)
{
	atomic_inc(&partner->arrived);
	while (atomic_read(&partner->arrived) < 2)
		cond_resched();
}

static void partner_work(struct work_struct *work)
{
	struct partner *partner = container_of(work, struct partner, work);

	meet(partner);
	partner->half(partner);
}

/* Returns once the other CPU is running. Only one workload runs at a time. */
static struct partner *start_partner(struct run *run, void (*half)(struct partner *partner))
{
	static struct partner partner;

	partner = (struct partner){ .run = *run, .half = half };
	INIT_WORK(&partner.work, partner_work);
	schedule_work_on(run->other_cpu, &partner.work);
	meet(&partner);
	return &partner;
}

static void **ring_slot(struct run *run, unsigned long batch)
{
	return run->objs + batch % RING * SMALL_BATCH;
}

static void mask_if(bool masked)
{
	if (masked)
		local_irq_disable();
}

static void unmask_if(bool masked)
{
	if (masked)
		local_irq_enable();
}

static void consume(struct partner *partner)
{
	struct run *run = &partner->run;
	unsigned long batch = 0;
	bool finished;

	do {
		/* Both pair with the releases in cross_cpu(). */
		finished = smp_load_acquire(&partner->finished);
		while (batch < smp_load_acquire(&partner->filled)) { /* see above */
			mask_if(run->masked);
			run->loops->drain_read(run->cache, ring_slot(run, batch), SMALL_BATCH);
			unmask_if(run->masked);
			/* Hands the slot back to cross_cpu(). */
			smp_store_release(&partner->drained, ++batch);
		}
		cpu_relax();
	} while (!finished);
}

static void await_drained(struct partner *partner, long batches)
{
	/* Pairs with the release in consume(). */
	while ((long)smp_load_acquire(&partner->drained) < batches)
		cpu_relax();
}

static void cross_cpu(struct run *run)
{
	struct partner *partner = start_partner(run, consume);
	fill_fn *fill = run->masked ? run->loops->fill_atomic : run->loops->fill;
	long batch = 0;

	start(run);
	for (; run->ops < run->min_ops; run->ops += SMALL_BATCH) {
		await_drained(partner, batch + 1 - RING);
		mask_if(run->masked);
		run->failed = !fill(run->cache, ring_slot(run, batch), SMALL_BATCH);
		unmask_if(run->masked);
		if (run->failed)
			break;
		/* Hands the slot to consume(). */
		smp_store_release(&partner->filled, ++batch);
	}
	/* Ordered after the last batch, for consume(). */
	smp_store_release(&partner->finished, true);
	await_drained(partner, batch);
	stop(run);
	flush_work(&partner->work);
}

static void irqs_off_cross_cpu(struct run *run)
{
	run->masked = true;
	cross_cpu(run);
}

static void aged_cross_cpu(struct run *run)
{
	if (age(run))
		cross_cpu(run);
}

static void work_apart(struct partner *partner)
{
	partner->run.objs += LARGE_BATCH;
	/* The empty loop's CPUs must not share their one object either. */
	if (partner->run.side == SIDE_EMPTY)
		partner->run.cache += PAGE_SIZE / 2;
	batch_256(&partner->run);
}

/* Both CPUs run batch-256, the other one as @other says. The slower one counts. */
static void side_by_side(struct run *run, struct run *other)
{
	struct partner *partner = start_partner(other, work_apart);

	batch_256(run);
	flush_work(&partner->work);
	run->cost = max(run->cost, partner->run.cost);
	run->failed |= partner->run.failed;
}

static void apart(struct run *run)
{
	side_by_side(run, run);
}

/* With a cache for each CPU, what is left is the machine's own cost of running two. */
static void two_caches(struct run *run)
{
	struct run other = *run;

	run->failed = side_open(&other);
	if (!run->failed)
		side_by_side(run, &other);
	side_close(&other);
}

/* Gives the call's *@cost, or 0 if a timer tick or another task fell into it. */
static bool single_call(struct run *run, void **slot, bool alloc, unsigned long *cost)
{
	unsigned long tick = jiffies, switches = current->nvcsw + current->nivcsw;
	u64 begin = now(run);
	bool ok = true;

	if (alloc)
		ok = run->loops->fill(run->cache, slot, 1);
	else
		run->loops->drain(run->cache, slot, 1);
	*cost = now(run) - begin;
	if (time_is_before_jiffies(tick) || switches != current->nvcsw + current->nivcsw)
		*cost = 0;
	cond_resched();
	return ok;
}

static int by_cost(const void *a, const void *b)
{
	const unsigned long *x = a, *y = b;

	return (*x < *y) - (*x > *y);
}

/* The cost of the allocation, or the free, that has @rank dearer ones. */
static void slowest(struct run *run, bool frees, size_t rank)
{
	/* Behind the objects, there is room for their costs. */
	unsigned long *costs = (unsigned long *)run->objs + SHUFFLED, unused;
	size_t n = 0;

	while (n < SHUFFLED && single_call(run, run->objs + n, true, costs + n))
		n++;
	run->failed = n < SHUFFLED;
	shuffle(run, n);
	while (n--)
		single_call(run, run->objs + n, false, frees ? costs + n : &unused);
	sort(costs, SHUFFLED, sizeof(*costs), by_cost, NULL);
	run->cost = costs[rank];
	run->ops = 1;
}

static void slowest_alloc(struct run *run)
{
	slowest(run, false, 0);
}

static void slowest_free(struct run *run)
{
	slowest(run, true, 0);
}

static void slowest_alloc_p999(struct run *run)
{
	slowest(run, false, SHUFFLED / 1000);
}

static void slowest_free_p999(struct run *run)
{
	slowest(run, true, SHUFFLED / 1000);
}

#define ONLY(bytes)	.one_size = true, .size = (bytes)
#define SINGLE_CALL	ONLY(56), .fresh = true, .single_call = true
#define CACHES		(CACHE_SIDES | BIT(SIDE_EMPTY))
/* A slow call is the same for a typed pool. */
#define UNTYPED		(CACHES & ~BIT(SIDE_TYPED))
/* PREEMPT_RT allows neither side to allocate with interrupts off. */
#define UNLESS_RT(sides)	(IS_ENABLED(CONFIG_PREEMPT_RT) ? 0 : (sides))

/* scripts/bench reads the names from here. */
const struct workload workloads[] = {
	{ "pairs",          pairs,          ALL_SIDES | POOL_SIDES },
	{ "pairs-zeroed",   pairs_zeroed,   ALL_SIDES, ONLY(56) },
	{ "pairs-new",      pairs_new,      ALL_SIDES, ONLY(56) },
	{ "batch-256",      batch_256,      ALL_SIDES | POOL_SIDES },
	{ "apart",          apart,          ALL_SIDES, .two_cpus = true },
	{ "two-caches",     two_caches,     CACHES, ONLY(56), .two_cpus = true },
	{ "batch-8192",     batch_8192,     ALL_SIDES | POOL_SIDES },
	{ "shuffled",       shuffled,       ALL_SIDES, .lengthy = true },
	{ "replace",        replace,        ALL_SIDES | POOL_SIDES },
	{ "mixed",          replace,        ALL_SIDES & ~CACHE_SIDES, ONLY(MIXED) },
	{ "cross-cpu",      cross_cpu,      ALL_SIDES, .two_cpus = true },
	{ "aged-cross-cpu", aged_cross_cpu, CACHES, ONLY(56), .two_cpus = true },
	{ "aged-8192",      aged_8192,      CACHES, ONLY(56) },
	{ "zeroed",         zeroed,         ALL_SIDES },
	{ "softirq",        softirq,        ALL_SIDES },
	{ "irqs-off-pairs", irqs_off_pairs, UNLESS_RT(ALL_SIDES | POOL_SIDES), ONLY(56) },
	{ "irqs-off-256",   irqs_off_256,   UNLESS_RT(ALL_SIDES | POOL_SIDES), ONLY(56) },
	{ "irqs-off-8192",  irqs_off_8192,  UNLESS_RT(ALL_SIDES | POOL_SIDES), ONLY(56) },
	{ "irqs-off-aged",  irqs_off_aged,  UNLESS_RT(CACHES), ONLY(256) },
	{ "irqs-off-cross-cpu", irqs_off_cross_cpu, UNLESS_RT(ALL_SIDES), ONLY(56),
	  .two_cpus = true },
	{ "batch-64",       batch_64,       CACHES },
	{ "bulk",           bulk,           CACHES },
	{ "bulk-256",       bulk_256,       CACHES, ONLY(56) },
	{ "cold",           cold,           ALL_SIDES, .fresh = true, .lengthy = true },
	{ "client",         client,         FRONT_SIDES, ONLY(MIXED), .needs_text = true },
	{ "slowest-alloc",  slowest_alloc,  UNTYPED, SINGLE_CALL },
	{ "slowest-free",   slowest_free,   UNTYPED, SINGLE_CALL },
	{ "slowest-alloc-p999", slowest_alloc_p999, UNTYPED, SINGLE_CALL },
	{ "slowest-free-p999",  slowest_free_p999,  UNTYPED, SINGLE_CALL },
	{ "density-mixed",  density,        FRONT_SIDES, ONLY(MIXED), .weighs_live = true },
	{ "density-40",     density,        FRONT_SIDES, ONLY(40), .weighs_live = true },
	{ "density-104",    density,        CACHE_SIDES, ONLY(104), .weighs_live = true },
	{ "churn",          churn,          CACHE_SIDES, ONLY(56), .weighs_live = true },
	{ }
};
