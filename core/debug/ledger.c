// SPDX-License-Identifier: GPL-2.0
/*
 * A set of allocations, kept by address and apart from their memory. The checks
 * that must cover slab memory too are built on it. Usable wherever a free is.
 */
#include "ledger.h"

#define entry_of(rb)	rb_entry(rb, struct sgipool_ledger_entry, node)

/* Under guard, the slab memory that is an array, or awaits RCU. Last, a watched task's. */
struct sgipool_ledger sgipool_arrays = { __RAW_SPIN_LOCK_UNLOCKED(sgipool_arrays) };
struct sgipool_ledger sgipool_deferred = { __RAW_SPIN_LOCK_UNLOCKED(sgipool_deferred) };
struct sgipool_ledger sgipool_watched_allocs = { __RAW_SPIN_LOCK_UNLOCKED(sgipool_watched_allocs) };

static int ledger_compare(const void *p, const struct rb_node *node)
{
	return (p > entry_of(node)->p) - (p < entry_of(node)->p);
}

static bool ledger_less(struct rb_node *a, const struct rb_node *b)
{
	return entry_of(a)->p < entry_of(b)->p;
}

/* Returns false if there is no memory for the entry. */
bool sgipool_ledger_add(struct sgipool_ledger *ledger, const void *p, size_t size,
			unsigned long caller, gfp_t gfp)
{
	struct sgipool_ledger_entry *entry;

	sgipool_check_preemptible();
	entry = kmalloc(sizeof(*entry), gfp & __SGIPOOL_GFP_POOLED);
	if (!entry)
		return false;
	*entry = (struct sgipool_ledger_entry){ .p = p, .size = size, .caller = caller };
	scoped_guard(raw_spinlock_irqsave, &ledger->lock)
		rb_add(&entry->node, &ledger->entries, ledger_less);
	return true;
}

/* Returns whether @p was listed. */
bool sgipool_ledger_find(struct sgipool_ledger *ledger, const void *p, bool remove)
{
	struct rb_node *node;
	unsigned long flags;

	/* Needs no lock: if @p is listed, it was added before the caller got it. */
	if (!sgipool_peek(ledger->entries.rb_node))
		return false;
	raw_spin_lock_irqsave(&ledger->lock, flags);
	node = rb_find(p, &ledger->entries, ledger_compare);
	if (node && remove)
		rb_erase(node, &ledger->entries);
	raw_spin_unlock_irqrestore(&ledger->lock, flags);

	if (node && remove) {
		sgipool_check_preemptible();
		kfree(entry_of(node));
	}
	return node;
}

/* Empties the ledger. Returns the number of entries, and a copy of one in *@one. */
unsigned long sgipool_ledger_clear(struct sgipool_ledger *ledger, struct sgipool_ledger_entry *one)
{
	struct sgipool_ledger_entry *entry, *next;
	struct rb_root entries = RB_ROOT;
	unsigned long count = 0;

	raw_spin_lock_irq(&ledger->lock);
	swap(entries, ledger->entries);
	raw_spin_unlock_irq(&ledger->lock);

	rbtree_postorder_for_each_entry_safe(entry, next, &entries, node) {
		*one = *entry;
		kfree(entry);
		count++;
	}
	return count;
}
