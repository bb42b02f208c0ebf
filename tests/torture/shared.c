// SPDX-License-Identifier: GPL-2.0
/*
 * A client that has the drop-in header alone, and shares all its memory with code that lacks
 * it, as a file system does with the kernel. For each call, the dice choose which of the two
 * makes it. The caches live for one round, and either may destroy them.
 */
#include "tests/slab_calls.h"
#include "torture.h"

/* Together more than a depot holds of the larger objects, so that it sheds at times. */
#define SHELVES		256
#define SHELF_OBJECTS	16
#define MAX_KMALLOC	5000

/* The shelves fill for this long, then empty for as long. */
#define TIDE		(HZ / 5)

#define CONSTRUCTED	0x600dc0deUL

/* The start of every object. The stamp is repeated in its last byte. */
struct parcel {
	struct rcu_head rcu;
	unsigned long constructed;
	unsigned long stamp;
};

struct kind {
	const char *name;
	unsigned int size;		/* or 0 for kmalloc() */
	slab_flags_t flags;
	void (*ctor)(void *obj);
	struct kmem_cache *cache;
};

struct shelf {
	unsigned long taken;
	const struct slab_calls *filler;
	const struct kind *kind;
	unsigned int size;
	unsigned int count;
	void *objs[SHELF_OBJECTS];
};

static void construct(void *obj)
{
	((struct parcel *)obj)->constructed = CONSTRUCTED;
}

static struct kind kinds[] = {
	{ "shared-small", 44 },
	{ "shared-large", 3000 },
	{ "shared-ctor", 200, SLAB_HWCACHE_ALIGN, construct },
	{ "shared-typesafe", 96, SLAB_TYPESAFE_BY_RCU },
	{ "kmalloc" },
	{ "kmalloc" },
};

static struct shelf shelves[SHELVES];
static bool running;

static const struct slab_calls *either(struct rnd_state *dice)
{
	return one_in(dice, 4) ? &plain_calls : &header_calls;
}

/* An object that two owners have at once gets the stamp of the later one. */
static unsigned long stamp_of(struct shelf *shelf, unsigned int i)
{
	return (unsigned long)&shelf->objs[i];
}

static void shelf_check(struct shelf *shelf)
{
	for (unsigned int i = 0; i < shelf->count; i++) {
		struct parcel *parcel = shelf->objs[i];

		if (parcel->stamp != stamp_of(shelf, i) ||
		    ((u8 *)parcel)[shelf->size - 1] != (u8)parcel->stamp)
			complain(shelf->kind->name, "a live object has changed");
	}
}

static void shelf_empty(struct shelf *shelf, struct rnd_state *dice)
{
	const struct slab_calls *calls = either(dice);
	struct kmem_cache *cache = shelf->kind->cache;
	u32 way = roll(dice, 8);

	shelf_check(shelf);
	if (calls != shelf->filler)
		tally(TALLY_SHARED, shelf->count);
	/* Before 6.2 a bulk needs interrupts on. */
	if (way == 0 && !irqs_disabled()) {
		calls->free_bulk(cache, shelf->count, shelf->objs);
		shelf->count = 0;
	}
	while (shelf->count) {
		void *obj = shelf->objs[--shelf->count];

		/* Not every kernel's destroy waits for its own kfree_rcu(). */
		if (way == 1 && (!cache || calls == &header_calls))
			calls->free_rcu(obj);
		else if (way == 2 || !cache)
			calls->free_any(obj);
		else
			calls->free(cache, obj);
	}
}

static void *shelf_alloc(struct shelf *shelf, gfp_t gfp, struct rnd_state *dice)
{
	const struct slab_calls *calls = shelf->filler;

	if (!shelf->kind->cache && shelf->size == CONSTANT_SIZE)
		return calls->alloc_constant(gfp);
	if (!shelf->kind->cache)
		return calls->alloc_size(shelf->size, gfp);
	if (one_in(dice, 8))
		return calls->alloc_node(shelf->kind->cache, gfp, numa_mem_id());
	return calls->alloc(shelf->kind->cache, gfp);
}

static void shelf_fill(struct shelf *shelf, struct rnd_state *dice, bool may_sleep)
{
	const struct kind *kind = &kinds[roll(dice, ARRAY_SIZE(kinds))];
	gfp_t gfp = (may_sleep ? GFP_KERNEL | __GFP_NORETRY : GFP_ATOMIC) | __GFP_NOWARN;

	shelf->filler = either(dice);
	shelf->kind = kind;
	shelf->size = kind->size;
	if (!kind->size && one_in(dice, 4))
		shelf->size = CONSTANT_SIZE;
	else if (!kind->size)
		shelf->size = sizeof(struct parcel) + 1 +
			      (roll(dice, MAX_KMALLOC) >> roll(dice, 6));
	if (!kind->ctor && one_in(dice, 4))
		gfp |= __GFP_ZERO;

	if (kind->cache && may_sleep && one_in(dice, 8)) {
		if (shelf->filler->alloc_bulk(kind->cache, gfp, SHELF_OBJECTS, shelf->objs))
			shelf->count = SHELF_OBJECTS;
	} else {
		while (shelf->count < SHELF_OBJECTS &&
		       (shelf->objs[shelf->count] = shelf_alloc(shelf, gfp, dice)))
			shelf->count++;
	}

	for (unsigned int i = 0; i < shelf->count; i++) {
		struct parcel *parcel = shelf->objs[i];

		if ((gfp & __GFP_ZERO) && memchr_inv(parcel, 0, shelf->size))
			complain(kind->name, "an object was not zeroed");
		if (kind->ctor && parcel->constructed != CONSTRUCTED)
			complain(kind->name, "an object has lost its constructor's work");
		parcel->stamp = stamp_of(shelf, i);
		((u8 *)parcel)[shelf->size - 1] = parcel->stamp;
	}
}

/* For any context. */
void shared_step(struct rnd_state *dice, bool may_sleep)
{
	struct shelf *shelf = &shelves[roll(dice, SHELVES)];
	bool rising = jiffies / TIDE % 2;

	if (!READ_ONCE(running) || test_and_set_bit_lock(0, &shelf->taken))
		return;
	if (shelf->count)
		shelf_empty(shelf, dice);
	if (rising != one_in(dice, 16))
		shelf_fill(shelf, dice, may_sleep);
	if (may_sleep && shelf->kind && shelf->kind->cache && one_in(dice, 4096))
		either(dice)->shrink(shelf->kind->cache);
	clear_bit_unlock(0, &shelf->taken);
}

int shared_start(void)
{
	for (struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (!kind->size)
			continue;
		kind->cache = header_calls.create(kind->name, kind->size, kind->flags, kind->ctor);
		if (!kind->cache)
			return -ENOMEM;
	}
	WRITE_ONCE(running, true);
	return 0;
}

/* Call once the traffic has stopped. */
void shared_stop(void)
{
	struct rnd_state dice;

	WRITE_ONCE(running, false);
	seed_dice(&dice);
	for (struct shelf *shelf = shelves; shelf < shelves + SHELVES; shelf++)
		if (shelf->count)
			shelf_empty(shelf, &dice);
	for (struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		either(&dice)->destroy(kind->cache);
		kind->cache = NULL;
	}
}
