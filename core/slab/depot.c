// SPDX-License-Identifier: GPL-2.0
/*
 * A rack's depot: for one node, a bounded stack of magazines with objects, and some empty ones.
 *
 * An object in a magazine keeps its whole slab. That is harmless in a burst, whose objects
 * lie side by side. But in a mass free each may be the last of another slab. So a depot that
 * overflows starts to shed: it takes nothing more, and each further free gives a few of its
 * objects back. That lasts until a CPU comes for objects again. free.c frees the rest in batches.
 *
 * A depot that no CPU has come to of late overflows at once. Its objects are then being torn
 * down, or are allocated by other code, and to keep them would only cost.
 *
 * A mass free may be spread over many racks, none of which would overflow. So the depots of a
 * node also overflow together, when all that they have taken in a row exceeds what one holds.
 */
#include "quick.h"

/* How many runs of ageing it takes to forget that a CPU came for objects. */
#define DEMAND_PERIODS	2

/* The bytes that a node's depots have taken since a CPU last came for objects. A hint. */
struct inflow {
	unsigned long bytes;
} ____cacheline_aligned_in_smp;

static struct inflow *inflows;

static void depot_count(struct sgipool_rack_node *node, int magazines, int objects)
{
	lockdep_assert_held(&node->lock);
	WRITE_ONCE(node->length, node->length + magazines);
	WRITE_ONCE(node->objects, node->objects + objects);
	node->unused = min(node->unused, node->length);
	sgipool_budget_spend(node->nid, objects * (long)node->rack->pitch);
}

static bool depot_is_full(struct sgipool_rack_node *node)
{
	return READ_ONCE(node->objects) >= node->rack->depot_objects ||
	       !sgipool_budget_has_room(node->nid);
}

/* Counts freed objects as coming in, unless the depot is shedding or now starts to. */
static bool depot_admit(struct sgipool_rack_node *node, unsigned int objects)
{
	struct inflow *inflow = &inflows[node->nid];
	unsigned long bytes = READ_ONCE(inflow->bytes);

	if (READ_ONCE(node->shedding))
		return false;
	if (!READ_ONCE(node->demand) || depot_is_full(node) || bytes >= SGIPOOL_DEPOT_BYTES) {
		WRITE_ONCE(node->shedding, true);
		return false;
	}
	WRITE_ONCE(inflow->bytes, bytes + objects * node->rack->pitch);
	return true;
}

/* Returns whether the depot took a magazine with objects. If not, it is shedding. */
bool sgipool_rack_depot_put(struct sgipool_magazine *magazine)
{
	struct sgipool_rack_node *node = magazine->node;

	if (!depot_admit(node, magazine->length))
		return false;
	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		list_add(&magazine->link, &node->stocked);
		depot_count(node, 1, magazine->length);
	}
	return true;
}

/* Takes any magazine. If it has objects, they are the first to go back. */
void sgipool_rack_depot_leave(struct sgipool_magazine *magazine)
{
	struct sgipool_rack_node *node = magazine->node;

	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		if (magazine->length) {
			list_add_tail(&magazine->link, &node->stocked);
			node->unused++;
			depot_count(node, 1, magazine->length);
		} else {
			list_add(&magazine->link, &node->empty);
		}
	}
}

/* For a CPU that has run out of objects. Returns the newest magazine that has some, or NULL. */
struct sgipool_magazine *sgipool_rack_depot_take(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine = NULL;

	if (READ_ONCE(inflows[node->nid].bytes))
		WRITE_ONCE(inflows[node->nid].bytes, 0);
	if (READ_ONCE(node->demand) != DEMAND_PERIODS)
		WRITE_ONCE(node->demand, DEMAND_PERIODS);
	if (READ_ONCE(node->shedding) && !depot_is_full(node))
		WRITE_ONCE(node->shedding, false);
	if (!READ_ONCE(node->length))
		return NULL;

	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		magazine = list_first_entry_or_null(&node->stocked, struct sgipool_magazine, link);
		if (magazine) {
			list_del(&magazine->link);
			depot_count(node, -1, -magazine->length);
		}
	}
	return magazine;
}

struct sgipool_magazine *sgipool_rack_depot_take_empty(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine = NULL;

	if (data_race(list_empty(&node->empty))) /* only a hint */
		return NULL;
	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		magazine = list_first_entry_or_null(&node->empty, struct sgipool_magazine, link);
		if (magazine)
			list_del(&magazine->link);
	}
	return magazine;
}

/* Allocates an empty magazine and leaves it in the depot. Returns false if there is no memory. */
bool sgipool_rack_depot_add_empty(struct sgipool_rack_node *node, gfp_t gfp)
{
	struct sgipool_magazine *magazine;

	sgipool_check_preemptible();
	magazine = kmalloc(struct_size(magazine, slots, node->rack->capacity + 1),
			   gfp | __GFP_NOMEMALLOC | __GFP_NOWARN);
	if (!magazine)
		return false;
	magazine->node = node;
	magazine->length = 0;
	magazine->slots[0] = NULL;
	sgipool_rack_depot_leave(magazine);
	sgipool_age_later(&node->rack->store);
	return true;
}

/* Needs a magazine with objects. */
static struct sgipool_magazine *depot_oldest(struct sgipool_rack_node *node)
{
	lockdep_assert_held(&node->lock);
	return list_last_entry(&node->stocked, struct sgipool_magazine, link);
}

static void depot_remove_oldest(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine = depot_oldest(node);

	list_del(&magazine->link);
	if (node->unused)
		node->unused--;
	depot_count(node, -1, -magazine->length);
}

static bool share_page(const void *a, const void *b)
{
	return !(((unsigned long)a ^ (unsigned long)b) & PAGE_MASK);
}

/* The slab allocator's bulk is cheaper than single frees only for neighbours, so try two pairs. */
void sgipool_free_batch(struct kmem_cache *slab, void **objects, unsigned int count)
{
	sgipool_check_preemptible();
	if (count == SGIPOOL_SHED_BATCH && !irqs_disabled() &&
	    (share_page(objects[1], objects[2]) || share_page(objects[4], objects[5]))) {
		kmem_cache_free_bulk(slab, count, objects);
		return;
	}
	while (count--)
		kfree(objects[count]);
}

/* Gives @obj back, and with it a few of the oldest objects. */
void sgipool_rack_depot_shed(struct sgipool_rack_node *node, void *obj)
{
	struct sgipool_magazine *magazine, *emptied = NULL;
	void *objects[SGIPOOL_SHED_BATCH];
	int count = 0;

	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		if (!node->length)
			break;
		magazine = depot_oldest(node);
		while (count < SGIPOOL_SHED_BATCH - 1 && magazine->length)
			objects[count++] = magazine->slots[magazine->length--];
		depot_count(node, 0, -count);
		if (!magazine->length) {
			depot_remove_oldest(node);
			emptied = magazine;
		}
	}
	objects[count++] = obj;
	sgipool_free_batch(node->rack->slab, objects, count);
	if (emptied)
		sgipool_kfree(emptied);
}

/* Counts a free that the caller passes on. If the depot is shedding, returns a magazine to shed. */
struct sgipool_magazine *sgipool_rack_depot_surplus(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine = NULL;

	if (depot_admit(node, 1) || !READ_ONCE(node->length))
		return NULL;
	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		if (node->length) {
			magazine = depot_oldest(node);
			depot_remove_oldest(node);
		}
	}
	return magazine;
}

/* Gives back a magazine that is in no depot, with all its objects. */
void sgipool_magazine_release(struct sgipool_magazine *magazine)
{
	struct kmem_cache *slab = magazine->node->rack->slab;

	sgipool_check_preemptible();
	/* The slab allocator's bulk needs interrupts on. */
	if (irqs_disabled())
		sgipool_free_batch(slab, magazine->slots + 1, magazine->length);
	else
		kmem_cache_free_bulk(slab, magazine->length, magazine->slots + 1);
	kfree(magazine);
}

/*
 * Gives back the oldest magazine, and returns the bytes of its objects, or 0 if there is none.
 * With @only_unused it must be untouched since the last ageing, and if none is, the rest start
 * to count as unused.
 */
unsigned long sgipool_rack_depot_evict(struct sgipool_rack_node *node, bool only_unused)
{
	struct sgipool_magazine *magazine = NULL;
	unsigned long bytes;

	if (!READ_ONCE(node->length))
		return 0;
	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		if (!node->length || (only_unused && !node->unused)) {
			node->unused = node->length;
			return 0;
		}
		magazine = depot_oldest(node);
		depot_remove_oldest(node);
	}
	bytes = magazine->length * node->rack->pitch;
	sgipool_magazine_release(magazine);
	return bytes;
}

void sgipool_rack_depot_free_empty(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine, *next;
	LIST_HEAD(doomed);

	scoped_guard(raw_spinlock_irqsave, &node->lock)
		list_splice_init(&node->empty, &doomed);
	list_for_each_entry_safe(magazine, next, &doomed, link)
		kfree(magazine);
}

int sgipool_rack_depots_start(void)
{
	inflows = kcalloc(nr_node_ids, sizeof(*inflows), GFP_KERNEL);
	if (!inflows)
		return -ENOMEM;
	return 0;
}

void sgipool_rack_depots_stop(void)
{
	kfree(inflows);
}
