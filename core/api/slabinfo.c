// SPDX-License-Identifier: GPL-2.0
/*
 * The pool pages in the format of /proc/slabinfo, to which a module cannot add rows. A block
 * stands for a slab. Slab memory is left out, since /proc/slabinfo has it already.
 */
#include "api.h"

static void slabinfo_row(struct sgipool_table *table, struct sgipool_cache *cache)
{
	const struct sgipool_layout *layout = &cache->heaps[SGIPOOL_PLAIN]->layout;
	struct sgipool_stats stats = sgipool_get_stats(cache);
	/* Some blocks may be smaller. Readers multiply this by the pages of one to get bytes. */
	unsigned long blocks = DIV_ROUND_UP(stats.pages, BIT(layout->order));

	sgipool_table_text(table, cache->name);
	sgipool_table_number(table, stats.pool_live);
	sgipool_table_number(table, stats.pool_objects);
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

	list_for_each_entry(cache, &sgipool_registry, link) {
		if (cache->heaps[SGIPOOL_PLAIN])
			slabinfo_row(table, cache);
		cond_resched();
	}
}
