// SPDX-License-Identifier: GPL-2.0
/*
 * Filling, checking and emptying a crate. Every byte of a live object is stamped,
 * so one that is handed out twice, or that sgipool writes to, gives itself away.
 */
#include <linux/delay.h>
#include <linux/hash.h>

#include "torture.h"

/* Of the front end's requests, a few go beyond the classes. */
#define LARGEST_REQUEST		(3 * SGIPOOL_MAX_CLASS_SIZE)

/* Bounds the memory that waits for a grace period. */
#define RCU_FREES_A_ROUND	20000

/* How an object starts, as far as it has room. */
struct header {
	unsigned long once;	/* not stamped if init_once wrote it */
	struct rcu_head rcu;	/* stamped until the object is freed */
};

static atomic_t rcu_allowance;

void crate_allow_rcu(void)
{
	atomic_set(&rcu_allowance, RCU_FREES_A_ROUND);
}

bool crate_try_take(struct crate *crate)
{
	return !test_and_set_bit_lock(0, &crate->taken);
}

void crate_take(struct crate *crate)
{
	while (!crate_try_take(crate))
		fsleep(100);
}

void crate_release(struct crate *crate)
{
	clear_bit_unlock(0, &crate->taken);
}

static void tally_operations(unsigned int n)
{
	tally(in_hardirq() ? TALLY_HARDIRQ : in_serving_softirq() ? TALLY_SOFTIRQ : TALLY_TASK, n);
}

void mark_once(void *obj)
{
	((struct header *)obj)->once = ~(unsigned long)obj;
}

static void check_once(struct target *target, struct header *obj)
{
	if (target->args.init_once && READ_ONCE(obj->once) != ~(unsigned long)obj)
		complain(target->name, "an object has lost what init_once wrote");
}

static size_t stamp_offset(struct target *target)
{
	return target->args.init_once ? sizeof_field(struct header, once) : 0;
}

static u64 stamp_of(struct crate *crate, unsigned int i)
{
	return (crate->stamp + i) * GOLDEN_RATIO_64;
}

/* A stamp is one word, and then its top byte over and over. */
static void write_stamp(struct crate *crate, unsigned int i, size_t offset)
{
	size_t size = crate->sizes[i] - offset;
	u64 stamp = stamp_of(crate, i);

	memset(crate->objs[i] + offset, stamp >> 56, size);
	memcpy(crate->objs[i] + offset, &stamp, min(size, sizeof(stamp)));
}

static bool has_stamp(const void *bytes, size_t size, u64 stamp)
{
	size_t word = min(size, sizeof(stamp));

	return !memcmp(bytes, &stamp, word) && !memchr_inv(bytes + word, stamp >> 56, size - word);
}

static void check_stamps(struct target *target, struct crate *crate)
{
	size_t offset = stamp_offset(target);
	unsigned int i;

	for (i = 0; i < crate->count; i++) {
		check_once(target, crate->objs[i]);
		if (!has_stamp(crate->objs[i] + offset, crate->sizes[i] - offset,
			       stamp_of(crate, i)))
			complain(target->name, "a live object of %u bytes was overwritten",
				 crate->sizes[i]);
	}
}

static size_t random_size(struct rnd_state *dice)
{
	return 1 + roll(dice, one_in(dice, 16) ? LARGEST_REQUEST : SGIPOOL_MAX_CLASS_SIZE);
}

static gfp_t random_gfp(struct target *target, struct rnd_state *dice, bool may_sleep)
{
	static const gfp_t atomic[] = { GFP_ATOMIC, GFP_NOWAIT };
	static const gfp_t sleeping[] = { GFP_KERNEL, GFP_KERNEL, GFP_NOFS, GFP_NOIO };
	static const gfp_t for_slab[] = { __GFP_ACCOUNT, __GFP_THISNODE, __GFP_DMA };
	gfp_t gfp = __GFP_NOWARN;

	if (!target->args.init_once && one_in(dice, 4))
		gfp |= __GFP_ZERO;
	if (!target->within_reserve && one_in(dice, 32))
		return gfp | GFP_NOWAIT | for_slab[roll(dice, ARRAY_SIZE(for_slab))];
	if (!may_sleep || one_in(dice, 4))
		return gfp | atomic[roll(dice, ARRAY_SIZE(atomic))];
	if (!target->args.limit && one_in(dice, 16))
		gfp |= __GFP_NOFAIL;
	return gfp | sleeping[roll(dice, ARRAY_SIZE(sleeping))];
}

static void check_refusal(struct target *target, gfp_t gfp)
{
	tally(TALLY_REFUSED, 1);
	if (target->within_reserve)
		complain(target->name, "an allocation failed within the reserve (%pGg)", &gfp);
	else if (gfpflags_allow_blocking(gfp) && !target->args.limit)
		complain(target->name, "an allocation that may wait failed (%pGg)", &gfp);
}

static void check_new(struct target *target, void *obj, size_t size, gfp_t gfp)
{
	size_t align = max(target->args.align, 8U);
	gfp_t for_slab = __GFP_THISNODE | __GFP_DMA;

	if (!target->size && sgipool_owns(obj))
		align = 1UL << __ffs(round_up(size, 8));
	if (!IS_ALIGNED((unsigned long)obj, align))
		complain(target->name, "an object is not aligned to %zu bytes", align);
	if (!target->size && sgipool_usable_size(obj) < size)
		complain(target->name, "an object has less than the %zu bytes asked for", size);
	if ((gfp & __GFP_ZERO) && memchr_inv(obj, 0, size))
		complain(target->name, "an object of %zu bytes was not zeroed", size);
	/* A reserve serves a charged request too. */
	if (!target->args.reserve)
		for_slab |= __GFP_ACCOUNT;
	if ((gfp & for_slab) && sgipool_owns(obj))
		complain(target->name, "a pool object was given for %pGg", &gfp);
	check_once(target, obj);
}

static void *alloc_one(struct target *target, size_t size, gfp_t gfp, int nid)
{
	if (nid != NUMA_NO_NODE)
		return target->size ? sgipool_cache_alloc_node(target->cache, gfp, nid) :
				      sgipool_alloc_node(size, gfp, nid);
	return target->size ? sgipool_cache_alloc(target->cache, gfp) : sgipool_alloc(size, gfp);
}

/* Allocates up to @n objects into the crate, and returns how many. */
static unsigned int alloc_some(struct target *target, struct crate *crate, unsigned int n,
			       gfp_t gfp, struct rnd_state *dice)
{
	int nid = one_in(dice, 16) ? roll(dice, nr_node_ids) : NUMA_NO_NODE;
	unsigned int i;

	if (target->size && one_in(dice, 4)) {
		if (sgipool_cache_alloc_bulk(target->cache, gfp, n, crate->objs)) {
			tally(TALLY_BULK, n);
			return n;
		}
		WRITE_ONCE(target->bulk_failed, true);
		return 0;
	}
	if (nid != NUMA_NO_NODE && !node_online(nid))
		nid = NUMA_NO_NODE;
	for (i = 0; i < n; i++) {
		crate->objs[i] = alloc_one(target, crate->sizes[i], gfp, nid);
		if (!crate->objs[i])
			break;
	}
	return i;
}

/* Claims as many of @n objects as the reserve still covers. */
static unsigned int claim(struct target *target, unsigned int n)
{
	int claimed = atomic_read(&target->claimed);

	do {
		n = min_t(unsigned int, n, target->args.reserve - claimed);
	} while (!atomic_try_cmpxchg(&target->claimed, &claimed, claimed + n));
	return n;
}

/* The crate is empty. */
void crate_fill(struct target *target, struct crate *crate, struct rnd_state *dice, bool may_sleep)
{
	unsigned int i, n = 1 + roll(dice, CRATE_OBJECTS);
	gfp_t gfp = random_gfp(target, dice, may_sleep);
	size_t size = target->size ?: random_size(dice);
	bool mixed = !target->size && one_in(dice, 2);

	if (target->within_reserve)
		n = claim(target, n);
	for (i = 0; i < n; i++)
		crate->sizes[i] = mixed ? random_size(dice) : size;

	crate->count = alloc_some(target, crate, n, gfp, dice);
	if (crate->count < n)
		check_refusal(target, gfp);
	if (target->args.limit &&
	    atomic_add_return(crate->count, &target->held) > target->args.limit)
		complain(target->name, "more objects are live than the limit");

	crate->stamp = (u64)prandom_u32_state(dice) * CRATE_OBJECTS;
	crate->cpu = raw_smp_processor_id();
	crate->allocs += crate->count;
	for (i = 0; i < crate->count; i++) {
		check_new(target, crate->objs[i], crate->sizes[i], gfp);
		write_stamp(crate, i, stamp_offset(target));
	}
	tally_operations(crate->count);
}

/* The crate is the front end's. */
void crate_resize(struct crate *crate, struct rnd_state *dice, bool may_sleep)
{
	gfp_t gfp = (may_sleep ? GFP_KERNEL : GFP_NOWAIT) | __GFP_NOWARN;
	struct target *front = &targets[0];
	unsigned int i;

	check_stamps(front, crate);
	for (i = 0; i < crate->count; i++) {
		size_t size = random_size(dice);
		void *obj = sgipool_realloc(crate->objs[i], size, gfp);

		if (!obj) {
			check_refusal(front, gfp);
			if (size <= crate->sizes[i])
				complain(front->name, "a reallocation to a smaller size failed");
			break;
		}
		if (!has_stamp(obj, min_t(size_t, size, crate->sizes[i]), stamp_of(crate, i)))
			complain(front->name, "a reallocation from %u to %zu bytes lost data",
				 crate->sizes[i], size);
		crate->objs[i] = obj;
		crate->sizes[i] = size;
		write_stamp(crate, i, 0);
	}
	tally(TALLY_REALLOC, i);
	tally_operations(i);
}

static void free_singly(struct target *target, struct crate *crate)
{
	unsigned int i;

	for (i = 0; i < crate->count; i++) {
		if (target->size)
			sgipool_cache_free(target->cache, crate->objs[i]);
		else if (i % 2)
			sgipool_free_sized(crate->objs[i], crate->sizes[i]);
		else
			sgipool_free(crate->objs[i]);
	}
}

/* We are a reader ourselves, so what follows the header must outlast the free. */
static void free_after_rcu(struct target *target, struct crate *crate)
{
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < crate->count; i++)
		sgipool_cache_free_rcu(target->cache, (struct header *)crate->objs[i], rcu);
	for (i = 0; i < crate->count; i++)
		if (memchr_inv(crate->objs[i] + sizeof(struct header), stamp_of(crate, i) >> 56,
			       crate->sizes[i] - sizeof(struct header)))
			complain(target->name, "an object changed before its grace period ended");
	rcu_read_unlock();
	tally(TALLY_RCU, crate->count);
}

/* An object may be anyone's as soon as it is freed, but it stays of its type. */
static void free_typesafe(struct target *target, struct crate *crate)
{
	unsigned int i;

	rcu_read_lock();
	free_singly(target, crate);
	for (i = 0; i < crate->count; i++)
		check_once(target, crate->objs[i]);
	rcu_read_unlock();
}

/* A claim on the reserve cannot be given back at the right time after an RCU free. */
static bool may_use_rcu(struct target *target, struct crate *crate)
{
	unsigned int i;

	for (i = 0; i < crate->count; i++)
		if (crate->sizes[i] < sizeof(struct header))
			return false;
	return !target->within_reserve && atomic_read(&rcu_allowance) > 0 &&
	       atomic_sub_return(crate->count, &rcu_allowance) >= 0;
}

/* Without @dice the objects are freed at once, one by one. */
void crate_empty(struct target *target, struct crate *crate, struct rnd_state *dice)
{
	check_stamps(target, crate);
	if (target->args.limit)
		atomic_sub(crate->count, &target->held);

	if (dice && one_in(dice, 16) && may_use_rcu(target, crate)) {
		free_after_rcu(target, crate);
	} else if (dice && target->size && one_in(dice, 4)) {
		sgipool_cache_free_bulk(target->cache, crate->count, crate->objs);
		tally(TALLY_BULK, crate->count);
	} else if (target->args.flags & SGIPOOL_TYPESAFE_BY_RCU) {
		free_typesafe(target, crate);
	} else {
		free_singly(target, crate);
	}

	if (target->within_reserve)
		atomic_sub_return_release(crate->count, &target->claimed);
	if (crate->cpu != raw_smp_processor_id())
		tally(TALLY_CROSS_CPU, crate->count);
	tally_operations(crate->count);
	crate->count = 0;
}
