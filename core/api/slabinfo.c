// SPDX-License-Identifier: GPL-2.0
/*
 * The heaps in the format of /proc/slabinfo, to which a module cannot add rows. A block stands
 * for a slab. Slab memory is left out, since /proc/slabinfo has it already.
 */
#include "api.h"

/* No cache has such a name: in one, '#' is escaped, or is followed by a number. */
#define GUARD_SUFFIX	"#guard"

static void slabinfo_row(struct sgipool_table *table, struct sgipool_heap *heap)
{
	const struct sgipool_layout *layout = &heap->layout;
	char name[SGIPOOL_NAME_MAX + sizeof(GUARD_SUFFIX)];
	struct sgipool_heap_stats stats;
	unsigned long blocks;

	scoped_guard(raw_spinlock, &heap->store.drain_lock)
		stats = sgipool_heap_count(heap);
	/* Some blocks may be smaller. Readers multiply this by the pages of one to get bytes. */
	blocks = DIV_ROUND_UP(stats.pages, BIT(layout->order));
	strscpy(name, heap->name, sizeof(name));
	if (heap->quarantine)
		strlcat(name, GUARD_SUFFIX, sizeof(name));

	sgipool_table_text(table, name);
	/* Sums taken while objects move can be off either way. */
	sgipool_table_number(table, stats.objects - min(stats.free, stats.objects));
	sgipool_table_number(table, stats.objects);
	sgipool_table_number(table, layout->pitch);
	sgipool_table_number(table, sgipool_per_block(layout));
	sgipool_table_number(table, BIT(layout->order));
	sgipool_table_text(table, ": tunables 0 0 0 : slabdata");
	sgipool_table_number(table, blocks);
	sgipool_table_number(table, blocks);
	sgipool_table_number(table, 0);
}

void sgipool_slabinfo_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;
	struct sgipool_heap *heap;

	list_for_each_entry(cache, &sgipool_registry, link) {
		sgipool_for_each_heap(heap, cache)
			slabinfo_row(table, heap);
		cond_resched();
	}
}
