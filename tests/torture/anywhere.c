// SPDX-License-Identifier: GPL-2.0
/*
 * The nolock calls and reset. On each CPU a thread makes ordinary calls, and nolock ones under a
 * raw spinlock. On x86 another sends them NMIs, which make nolock calls too. All trade objects
 * through shared slots. A round ends with a count of the live objects, and a reset.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>

#include "tests/debug.h"
#include "tests/nmi.h"
#include "torture.h"

#define NAME		"torture-nolock"
#define THREADS		4
#define SLOTS		64
#define SURE_SLOTS	24
#define BURST		(IS_ENABLED(CONFIG_KASAN) ? 8 : 600)
#define LIMIT		(THREADS * BURST)

struct parcel {
	unsigned long first;
	struct parcel *self;		/* while it is live */
};

/* Each thread and each NMI has one of @sure's objects at most, so its reserve suffices. */
static struct sgipool_cache *mixed, *sure;
static struct parcel *slots[SLOTS], *sure_slots[SURE_SLOTS];
static struct task_struct *threads[THREADS], *sender;
static struct rnd_state dice[THREADS];
static DEFINE_RAW_SPINLOCK(raw_lock);
static atomic_t turn, faults, nmis, nmis_inline;
static bool has_nmis;

static struct parcel *wrap(struct parcel *parcel)
{
	if (parcel && xchg(&parcel->self, parcel) == parcel)
		atomic_inc(&faults);
	return parcel;
}

static struct parcel *unwrap(struct parcel *parcel)
{
	if (parcel && xchg(&parcel->self, NULL) != parcel)
		atomic_inc(&faults);
	return parcel;
}

static void clear_parcel(void *obj)
{
	((struct parcel *)obj)->self = NULL;
}

static void trade_nolock(void)
{
	unsigned int i = atomic_inc_return(&turn);
	struct parcel *parcel = wrap(sgipool_cache_alloc_nolock(sure, 0));

	if (!parcel)
		atomic_inc(&faults);
	sgipool_cache_free_nolock(sure, unwrap(xchg(&sure_slots[i % SURE_SLOTS], parcel)));
	parcel = i % 3 ? wrap(sgipool_cache_alloc_nolock(mixed, 0)) : NULL;
	sgipool_cache_free_nolock(mixed, unwrap(xchg(&slots[i % SLOTS], parcel)));
}

/* Whether this CPU is in the middle of a pop or a push of our own code. */
static bool is_inline(struct pt_regs *regs)
{
	struct __sgipool_list *list =
		raw_cpu_ptr(READ_ONCE(((struct __sgipool_entry *)mixed)->pop_from));

	/* A closed path has a list that is always shut, and has no secret. */
	return within_module(instruction_pointer(regs), THIS_MODULE) && list->encoder &&
	       __sgipool_is_shut(&list->gate);
}

static void on_nmi(struct pt_regs *regs)
{
	atomic_add(is_inline(regs), &nmis_inline);
	trade_nolock();
	atomic_inc(&nmis);
}

static int send_nmis(void *unused)
{
	int cpu;

	while (!kthread_should_stop()) {
		cpus_read_lock();
		for_each_online_cpu(cpu) {
			int before = atomic_read(&nmis);

			nmi_send(cpu);
			/* None may be on its way when the handler goes, or its CPU. */
			while (atomic_read(&nmis) == before)
				fsleep(50);
		}
		cpus_read_unlock();
		fsleep(500);
	}
	return 0;
}

static void burst(struct rnd_state *random, struct parcel **parcels)
{
	unsigned int n = 1 + roll(random, BURST);
	bool nolock = one_in(random, 2);

	for (unsigned int i = 0; i < n; i++)
		parcels[i] = wrap(sgipool_cache_alloc(mixed, GFP_KERNEL | __GFP_NOWARN));
	for (unsigned int i = 0; i < n; i++) {
		if (i % 16 == 0)
			parcels[i] = xchg(&slots[roll(random, SLOTS)], parcels[i]);
		if (nolock)
			sgipool_cache_free_nolock(mixed, unwrap(parcels[i]));
		else
			sgipool_cache_free(mixed, unwrap(parcels[i]));
	}
}

static int use(void *random)
{
	struct parcel **parcels = kcalloc(BURST, sizeof(*parcels), GFP_KERNEL | __GFP_NOFAIL);

	while (!kthread_should_stop()) {
		burst(random, parcels);
		scoped_guard(raw_spinlock_irqsave, &raw_lock)
			trade_nolock();
		tally(TALLY_NOLOCK, 1);
		if (one_in(random, 64))
			sgipool_cache_shrink(one_in(random, 2) ? mixed : sure);
		if (one_in(random, 256))
			sgipool_cache_set_limit(mixed, one_in(random, 2) ? LIMIT : 0);
		if (one_in(random, 8))
			fsleep(500);
		cond_resched();
	}
	kfree(parcels);
	return 0;
}

int anywhere_start(void)
{
	static unsigned int round;
	struct sgipool_cache_args args = {
		.flags = SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE |
			 (round++ % 3 == 2 ? SGIPOOL_GUARD : 0),
		.init_once = clear_parcel,
	};
	int err = 0;

	mixed = sgipool_cache_create(NAME, sizeof(struct parcel), &args);
	args.reserve = SURE_SLOTS + THREADS + nr_cpu_ids;
	sure = sgipool_cache_create(NAME, sizeof(struct parcel), &args);
	if (!mixed || !sure)
		return -ENOMEM;
	for (int i = 0; i < THREADS && !err; i++) {
		seed_dice(&dice[i]);
		err = thread_launch(&threads[i], use, &dice[i], "nolock");
	}
	has_nmis = !err && !nmi_start();
	return has_nmis ? thread_launch(&sender, send_nmis, NULL, "nmi") : err;
}

static void count_and_reset(struct sgipool_cache *cache, struct parcel **held, unsigned int n)
{
	unsigned long live = 0, counted = sgipool_cache_live(cache);
	const char *fault;

	for (unsigned int i = 0; i < n; i++)
		live += !!xchg(&held[i], NULL);
	if (counted != live)
		complain(NAME, "%lu objects are live, not %lu", counted, live);
	sgipool_cache_reset(cache);
	tally(TALLY_RESET, 1);
	fault = is_debug_build() ? __sgipool_validate(cache) : NULL;
	if (fault || sgipool_cache_live(cache))
		complain(NAME, "after a reset, %s", fault ?: "objects are live");
}

void anywhere_stop(void)
{
	thread_end(&sender);
	if (has_nmis)
		nmi_stop();
	has_nmis = false;
	for (int i = 0; i < THREADS; i++)
		thread_end(&threads[i]);
	if (atomic_xchg(&faults, 0))
		complain(NAME, "an object was handed out twice, or a sure allocation failed");
	tally(TALLY_NMI, atomic_xchg(&nmis, 0));
	tally(TALLY_NMI_INLINE, atomic_xchg(&nmis_inline, 0));
	if (mixed && sure) {
		count_and_reset(mixed, slots, SLOTS);
		count_and_reset(sure, sure_slots, SURE_SLOTS);
	}
	sgipool_cache_destroy(mixed);
	sgipool_cache_destroy(sure);
	mixed = NULL;
	sure = NULL;
}
