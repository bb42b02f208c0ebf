// SPDX-License-Identifier: GPL-2.0
/*
 * A lookup table that is full and read under RCU. Several threads insert at once, so
 * they meet in the handler, which evicts by RCU. The entries are a pool's, and their
 * destructor sleeps.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "torture.h"

#define NAME		"torture_entries"
#define SLOTS		256
#define LIMIT		64
#define WRITERS		4
#define LOOKUPS		32

struct entry {
	struct entry *self;	/* from construction to destruction */
	struct rcu_head rcu;
};

struct writer {
	struct task_struct *thread;
	struct rnd_state dice;
	unsigned int evictions;	/* in its latest allocation */
};

static struct writer writers[WRITERS];
static struct entry *slots[SLOTS];
static atomic_t hand, evicting, overlaps;

static DEFINE_MUTEX(alive_lock);
static atomic_t alive;

static int entry_ctor(struct entry *entry)
{
	entry->self = entry;
	atomic_inc(&alive);
	return 0;
}

static void entry_dtor(struct entry *entry)
{
	guard(mutex)(&alive_lock);
	if (xchg(&entry->self, NULL) != entry)
		complain(NAME, "an entry was destructed twice, or overwritten");
	atomic_dec(&alive);
	tally(TALLY_DESTRUCT, 1);
}

DECLARE_SGIPOOL_CTOR(torture_entries, struct entry, entry_ctor, .dtor = entry_dtor);
DEFINE_SGIPOOL(torture_entries, struct entry, .limit = LIMIT);

/* Returns whether the slot held an entry. */
static bool replace(unsigned int slot, struct entry *entry)
{
	struct entry *old = xchg(&slots[slot], entry);

	sgipool_delete_rcu(torture_entries, old, rcu);
	return old;
}

static bool evict(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	bool evicted = false;
	int i;

	tally(TALLY_HANDLER, 1);
	if (atomic_inc_return(&evicting) > 1) {
		atomic_inc(&overlaps);
		tally(TALLY_OVERLAP, 1);
	}
	/* Wait for company: long until two have met, and then briefly. */
	for (i = 0; i < 10 && may_sleep && !atomic_read(&overlaps); i++)
		msleep(20);
	if (may_sleep)
		fsleep(200);
	for (i = 0; i < SLOTS && !evicted; i++)
		evicted = replace((unsigned int)atomic_inc_return(&hand) % SLOTS, NULL);
	for (i = 0; i < WRITERS; i++)
		if (READ_ONCE(writers[i].thread) == current)
			writers[i].evictions += evicted;
	tally(TALLY_EVICT, evicted);
	atomic_dec(&evicting);
	return evicted;
}

static struct sgipool_oom_handler evictor = { .call = evict };

static void insert(struct writer *writer)
{
	gfp_t gfp = one_in(&writer->dice, 2) ? GFP_NOWAIT :
		    one_in(&writer->dice, 8) ? GFP_KERNEL | __GFP_NOFAIL : GFP_KERNEL;
	struct entry *entry;

	writer->evictions = 0;
	entry = sgipool_new(torture_entries, gfp | __GFP_NOWARN);
	if (!gfpflags_allow_blocking(gfp) && writer->evictions > 1)
		complain(NAME, "an atomic caller evicted %u entries", writer->evictions);
	if (IS_ERR(entry)) {
		if (gfp & __GFP_NOFAIL)
			complain(NAME, "an allocation failed despite __GFP_NOFAIL");
		tally(TALLY_REFUSED, 1);
		return;
	}
	if (atomic_read(&alive) > LIMIT)
		complain(NAME, "more objects are live than the limit");
	if (one_in(&writer->dice, 16))
		sgipool_delete(torture_entries, entry);
	else
		replace(roll(&writer->dice, SLOTS), entry);
	tally(TALLY_TASK, 2);
}

/* Checks the entries last of all, to give a free that comes too early its chance. */
static void look_up(struct writer *writer)
{
	struct entry *found[LOOKUPS];
	int i;

	rcu_read_lock();
	for (i = 0; i < LOOKUPS; i++)
		found[i] = READ_ONCE(slots[roll(&writer->dice, SLOTS)]);
	udelay(5);
	for (i = 0; i < LOOKUPS; i++)
		if (found[i] && READ_ONCE(found[i]->self) != found[i])
			complain(NAME, "a reader saw an entry that was destructed");
	rcu_read_unlock();
}

static int use(void *data)
{
	do {
		insert(data);
		look_up(data);
		cond_resched();
	} while (!kthread_should_stop());
	return 0;
}

int lookup_start(void)
{
	int i, err = sgipool_create(torture_entries);

	for (i = 0; i < LIMIT && !err; i++) {
		struct entry *entry = sgipool_new(torture_entries, GFP_KERNEL);

		if (IS_ERR(entry))
			return PTR_ERR(entry);
		replace(i * (SLOTS / LIMIT), entry);
	}
	if (!err)
		sgipool_cache_set_oom_handler(sgipool_cache_of(torture_entries), &evictor);
	for (i = 0; i < WRITERS && !err; i++) {
		seed_dice(&writers[i].dice);
		err = thread_launch(&writers[i].thread, use, &writers[i], "lookup");
	}
	return err;
}

/* Destroys the pool with all its entries still waiting for a grace period. */
void lookup_stop(void)
{
	int i;

	for (i = 0; i < WRITERS; i++)
		thread_end(&writers[i].thread);
	for (i = 0; i < SLOTS; i++)
		replace(i, NULL);
	sgipool_destroy(torture_entries);
	if (atomic_read(&alive))
		complain(NAME, "%d entries were never destructed", atomic_read(&alive));
}
