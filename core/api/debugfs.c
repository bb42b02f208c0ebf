// SPDX-License-Identifier: GPL-2.0
/* The files of sgipool/ in debugfs. docs/debugfs.md describes their columns. */
#include <linux/debugfs.h>

#include "../path/reserve.h"
#include "api.h"

#define COMMON_COLUMNS	"name #size #live #free #pages #allocs #held #releasable #saved"
#define FAILURE_COLUMNS	" #over_limit #no_memory #injected"
#define HOLDER_COLUMNS	"name function module #live #bytes"

#define SLABINFO_COLUMNS "name #active #objects #size #each #pages fixed #used #blocks #shared"
#define SLABINFO_PREAMBLE								\
	"slabinfo - version: 2.1\n"							\
	"# name            <active_objs> <num_objs> <objsize> <objperslab> <pagesperslab>"	\
	" : tunables <limit> <batchcount> <sharedfactor>"				\
	" : slabdata <active_slabs> <num_slabs> <sharedavail>\n"

static const char *const reasons[SGIPOOL_NR_REASONS] = {
	"size", "bypass", "backing", "account", "dma", "thisnode", "flags", "no-page"
};

static struct dentry *directory;

/* Other code may allocate and free a drop-in client's slab objects, so some counts are unknown. */
static void counted_cell(struct sgipool_table *table, struct sgipool_cache *cache, u64 value)
{
	if (sgipool_is_rack_only(cache))
		sgipool_table_text(table, "-");
	else
		sgipool_table_number(table, value);
}

static void common_cells(struct sgipool_table *table, struct sgipool_cache *cache,
			 struct sgipool_stats stats)
{
	sgipool_table_text(table, cache->name);
	sgipool_table_number(table, cache->entry.size);
	counted_cell(table, cache, stats.live);
	sgipool_table_number(table, stats.free);
	sgipool_table_number(table, stats.pages);
	sgipool_table_number(table, stats.allocs);
	sgipool_table_number(table, (u64)stats.pages * PAGE_SIZE);
	sgipool_table_number(table, stats.releasable);
	sgipool_table_numbered(table, stats.saved < 0 ? "-" : "", abs(stats.saved));
}

/* The sum, then a cache's reserve and limit, then each reason's part. */
static void failure_cells(struct sgipool_table *table, struct sgipool_cache *cache)
{
	unsigned long counts[SGIPOOL_NR_FAILURES], sum = 0;

	for (int i = 0; i < SGIPOOL_NR_FAILURES; i++) {
		counts[i] = atomic_long_read(&cache->failures[i]);
		sum += counts[i];
	}
	counted_cell(table, cache, sum);
	if (!sgipool_is_front(cache)) {
		sgipool_table_number(table, cache->args.reserve);
		sgipool_table_number(table, READ_ONCE(cache->args.limit));
	}
	for (int i = 0; i < SGIPOOL_NR_FAILURES; i++)
		counted_cell(table, cache, counts[i]);
}

static void class_rows(struct sgipool_table *table)
{
	for (int i = 0; i < __SGIPOOL_CLASSES; i++) {
		struct sgipool_stats stats = sgipool_get_stats(sgipool_classes[i]);

		common_cells(table, sgipool_classes[i], stats);
		failure_cells(table, sgipool_classes[i]);
		sgipool_table_number(table, (u64)stats.peak * PAGE_SIZE);
	}
}

static const char *backing_text(struct sgipool_cache *cache)
{
	if (sgipool_mode(cache) & SGIPOOL_MODE_SLAB)
		return sgipool_slab_backing(cache);
	if (sgipool_mode(cache) & SGIPOOL_MODE_GUARD)
		return "guard";
	return "pool";
}

static void cache_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;
	struct sgipool_stats stats;

	list_for_each_entry(cache, &sgipool_registry, link) {
		if (sgipool_is_front(cache))
			continue;
		stats = sgipool_get_stats(cache);
		common_cells(table, cache, stats);
		sgipool_table_text(table, cache->module);
		sgipool_table_text(table, backing_text(cache));
		failure_cells(table, cache);
		sgipool_table_number(table, (u64)stats.peak * PAGE_SIZE);
		cond_resched();
	}
}

/* A list's length, summed over the cache's heaps. */
#define list_length(cache, expression)			\
({							\
	struct sgipool_heap *heap;			\
	unsigned long sum = 0;				\
							\
	sgipool_for_each_heap(heap, cache)		\
		sum += (expression);			\
	sum;						\
})

/* An @id of -1 means none. */
static void list_row(struct sgipool_table *table, const char *name, const char *kind, int id,
		     unsigned long length)
{
	sgipool_table_text(table, name);
	if (id < 0)
		sgipool_table_text(table, kind);
	else
		sgipool_table_numbered(table, kind, id);
	sgipool_table_number(table, length);
}

static unsigned long list_pages_length(struct sgipool_pages *pages)
{
	unsigned long length = 0;

	scoped_guard(raw_spinlock_irqsave, &pages->lock)
		length = pages->free + pages->inbox_length;
	return length;
}

static unsigned long list_cpu_length(struct sgipool_cache *cache, int cpu)
{
	unsigned long length = list_length(cache, sgipool_cpu_length(heap, cpu, NUMA_NO_NODE));
	struct sgipool_rack *rack;

	sgipool_for_each_rack(rack, cache)
		length += sgipool_rack_cpu_length(rack, cpu);
	return length;
}

static unsigned long list_depot_length(struct sgipool_cache *cache, int nid)
{
	unsigned long length = list_length(cache,
					   READ_ONCE(heap->nodes[nid]->depot.length) * heap->batch);
	struct sgipool_rack *rack;

	sgipool_for_each_rack(rack, cache)
		length += sgipool_rack_depot_length(rack, nid);
	return length;
}

static bool list_shows_cpu(int cpu)
{
	return cpu_present(cpu) || cpu_online(cpu);
}

static void lists_of(struct sgipool_table *table, struct sgipool_cache *cache)
{
	int id;

	for_each_possible_cpu(id)
		if (list_shows_cpu(id))
			list_row(table, cache->name, "cpu", id, list_cpu_length(cache, id));
	for_each_online_node(id)
		list_row(table, cache->name, "depot", id, list_depot_length(cache, id));
	for_each_online_node(id)
		list_row(table, cache->name, "pages", id,
			 list_length(cache, list_pages_length(&heap->nodes[id]->pages)));
	if (cache->args.reserve)
		list_row(table, cache->name, "reserve", -1, sgipool_reserve_length(cache));
	if (cache->heaps[SGIPOOL_GUARDED])
		list_row(table, cache->name, "quarantine", -1,
			 list_length(cache, sgipool_quarantine_length(heap)));
}

static void lists_of_kmalloc(struct sgipool_table *table, struct sgipool_rack *rack)
{
	int id;

	for_each_possible_cpu(id)
		if (list_shows_cpu(id))
			list_row(table, rack->name, "cpu", id, sgipool_rack_cpu_length(rack, id));
	for_each_online_node(id)
		list_row(table, rack->name, "depot", id, sgipool_rack_depot_length(rack, id));
}

/* One snapshot of a cache's lists, which ageing cannot change meanwhile. */
static void lists_of_heaps(struct sgipool_table *table, struct sgipool_cache *cache)
{
	struct sgipool_heap *plain = cache->heaps[SGIPOOL_PLAIN];
	struct sgipool_heap *guarded = cache->heaps[SGIPOOL_GUARDED];

	if (!plain) {
		lists_of(table, cache);
		return;
	}
	raw_spin_lock(&plain->store.drain_lock);
	if (guarded) {
		raw_spin_lock_nested(&guarded->store.drain_lock, SINGLE_DEPTH_NESTING);
		lists_of(table, cache);
		raw_spin_unlock(&guarded->store.drain_lock);
	} else {
		lists_of(table, cache);
	}
	raw_spin_unlock(&plain->store.drain_lock);
}

static void list_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache = sgipool_front;

	list_for_each_entry_continue(cache, &sgipool_registry, link) {
		lists_of_heaps(table, cache);
		cond_resched();
	}
	for (int partition = 0; partition < SGIPOOL_PARTITIONS; partition++)
		for (int index = 0; index <= KMALLOC_SHIFT_HIGH; index++)
			if (sgipool_kmalloc_racks[partition][index])
				lists_of_kmalloc(table, sgipool_kmalloc_racks[partition][index]);
}

static void fallback_rows(struct sgipool_table *table)
{
	struct sgipool_fallbacks sums = {};
	struct sgipool_cache *cache;

	sgipool_fallbacks_add(&sums, NULL);
	list_for_each_entry(cache, &sgipool_registry, link)
		sgipool_fallbacks_add(&sums, cache);
	for (int reason = 0; reason < SGIPOOL_NR_REASONS; reason++) {
		sgipool_table_text(table, reasons[reason]);
		sgipool_table_number(table, sums.of[reason]);
	}
}

static void fallback_by_cache_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link) {
		struct sgipool_fallbacks sums = {};

		sgipool_fallbacks_add(&sums, cache);
		for (int reason = 0; reason < SGIPOOL_NR_REASONS; reason++) {
			if (!sums.of[reason])
				continue;
			sgipool_table_text(table, cache->name);
			sgipool_table_text(table, reasons[reason]);
			sgipool_table_number(table, sums.of[reason]);
		}
	}
}

static void tally_rows(struct sgipool_table *table, bool estimates)
{
	struct sgipool_holder *holder;
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link) {
		struct sgipool_heap *heap = cache->heaps[SGIPOOL_GUARDED];

		if (!heap)
			continue;
		sgipool_for_each_holder(holder, sgipool_guard_of(heap)) {
			struct sgipool_tally *tally = estimates ? &holder->estimate :
								  &holder->guarded;
			long live = atomic_long_read(&tally->live);

			if (live <= 0)
				continue;
			sgipool_table_text(table, cache->name);
			sgipool_table_text(table, holder->function);
			sgipool_table_text(table, holder->module);
			sgipool_table_number(table, live);
			sgipool_table_number(table, max(atomic_long_read(&tally->bytes), 0L));
		}
	}
}

static void holder_rows(struct sgipool_table *table)
{
	tally_rows(table, false);
}

static void profile_rows(struct sgipool_table *table)
{
	tally_rows(table, true);
}

static void guard_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link)
		if (sgipool_mode(cache) & SGIPOOL_MODE_GUARD)
			sgipool_table_text(table, cache->name);
}

static int guard_write(const char *name, unsigned long on)
{
	if (on > 1)
		return -EINVAL;
	return sgipool_guard_by_name(name, on);
}

static void fail_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link) {
		long countdown = atomic_long_read(&cache->countdown);

		if (!countdown)
			continue;
		sgipool_table_text(table, cache->name);
		sgipool_table_number(table, countdown);
	}
}

static int fail_write(const char *name, unsigned long n)
{
	struct sgipool_cache *cache;

	guard(mutex)(&sgipool_registry_lock);
	cache = sgipool_lookup(name);
	if (!cache)
		return -ENOENT;
	if (sgipool_is_rack_only(cache))
		return -EOPNOTSUPP;
	sgipool_fail_nth(cache, n);
	return 0;
}

static const struct sgipool_table_file files[] = {
	{ "classes", COMMON_COLUMNS " #failures" FAILURE_COLUMNS " #peak", class_rows },
	{ "caches", COMMON_COLUMNS " module backing #failures #reserve #limit" FAILURE_COLUMNS
	  " #peak", cache_rows, 128 },
	{ "slabinfo", SLABINFO_COLUMNS, sgipool_slabinfo_rows, 96, .preamble = SLABINFO_PREAMBLE },
	{ "lists", "name list #length", list_rows, 256 },
	{ "fallback", "reason #allocs", fallback_rows },
	{ "fallback_by_cache", "name reason #allocs", fallback_by_cache_rows },
	{ "holders", HOLDER_COLUMNS, holder_rows },
	{ "profile", HOLDER_COLUMNS, profile_rows },
	{ "guard", "name", guard_rows, .write = guard_write },
	{ "fail", "name #countdown", fail_rows, .write = fail_write },
};

/* Takes "NAME N". */
static ssize_t command_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	const struct sgipool_table_file *table = file_inode(file)->i_private;
	char *command, *name, *rest;
	unsigned long value;
	int err = -EINVAL;

	if (count > PAGE_SIZE)
		return -EINVAL;
	command = memdup_user_nul(from, count);
	if (IS_ERR(command))
		return PTR_ERR(command);
	rest = strim(command);
	name = strsep(&rest, " \t");
	if (rest && !kstrtoul(skip_spaces(rest), 10, &value))
		err = table->write(name, value);
	kfree(command);
	if (err)
		return err;
	return count;
}

#define TABLE_FOPS							\
	.owner = THIS_MODULE, .open = sgipool_table_open, .read = seq_read,	\
	.llseek = seq_lseek, .release = sgipool_table_release

static const struct file_operations table_fops = { TABLE_FOPS };
static const struct file_operations command_fops = { TABLE_FOPS, .write = command_write };

void sgipool_debugfs_start(void)
{
	directory = debugfs_create_dir(SGIPOOL_COPY, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		void *file = (void *)&files[i];

		if (files[i].write)
			debugfs_create_file(files[i].name, 0600, directory, file, &command_fops);
		else
			debugfs_create_file(files[i].name, 0400, directory, file, &table_fops);
	}
}

void sgipool_debugfs_stop(void)
{
	debugfs_remove(directory);
}
