// SPDX-License-Identifier: GPL-2.0
/*
 * A magazine whose objects await an RCU grace period. A CPU fills it, one callback serves all
 * its objects, and it then joins the depot like any other.
 *
 * kfree_rcu() may be called under any lock, a run queue's too, so it can neither allocate nor
 * wake a task. When it finds no empty magazine, it leaves the object to the kernel and sets
 * @wants_empty, and the rack's next refill allocates one.
 *
 * Magazines let a flood of such frees run faster than the kernel's own would, and so pile up more.
 * Beyond a bound, the rest are therefore left to the kernel too.
 */
#include "quick.h"

#define BACKLOG_PER_CPU	SZ_2M

/* Whether any rack has ever had such a free. */
bool sgipool_racks_used_rcu;

/* The bytes in all the magazines that await a grace period, and in all that ever have. */
static atomic_long_t backlog, returned;

unsigned long sgipool_magazines_backlog(void)
{
	return atomic_long_read(&backlog);
}

unsigned long sgipool_magazines_returned(void)
{
	return atomic_long_read(&returned);
}

bool sgipool_magazines_are_flooded(void)
{
	return atomic_long_read(&backlog) > (long)num_online_cpus() * BACKLOG_PER_CPU;
}

static void magazine_after_rcu(struct rcu_head *head)
{
	struct sgipool_magazine *magazine = container_of(head, struct sgipool_magazine, rcu);
	struct sgipool_rack *rack = magazine->node->rack;

	atomic_long_add(magazine->length * rack->pitch, &returned);
	atomic_long_sub(magazine->length * rack->pitch, &backlog);
	for (unsigned int i = 1; i <= magazine->length; i++) {
		if (IS_ENABLED(CONFIG_LOCKDEP))
			debug_check_no_locks_freed(magazine->slots[i], rack->size);
		if (rack->wipes)
			memset(magazine->slots[i], 0, rack->size);
	}
	if (!sgipool_rack_depot_put(magazine))
		sgipool_magazine_release(magazine);
	sgipool_age_later(&rack->store);
}

void sgipool_magazine_call_rcu(struct sgipool_magazine *magazine)
{
	atomic_long_add(magazine->length * magazine->node->rack->pitch, &backlog);
	sgipool_call_rcu_soon(&magazine->rcu, magazine_after_rcu);
}

/*
 * For a kfree_rcu() that found no magazine, which may be part of a mass free too. It cannot call
 * the slab allocator, so it sheds by sending a whole magazine through a grace period.
 */
void sgipool_rack_shed_by_rcu(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine = sgipool_rack_depot_surplus(node);

	if (magazine)
		sgipool_magazine_call_rcu(magazine);
}
