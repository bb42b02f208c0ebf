// SPDX-License-Identifier: GPL-2.0
/* The files of sgipool/ in debugfs. docs/debugfs.md describes their columns. */
#include <linux/debugfs.h>

#include "api.h"

#define COMMON_COLUMNS	"name #size #live #free #pages #allocs #held #releasable #saved"

static struct dentry *directory;

static void common_cells(struct sgipool_table *table, struct sgipool_cache *cache)
{
	struct sgipool_stats stats = sgipool_get_stats(cache);

	sgipool_table_cells(table, "%s %u %lu %lu %lu %llu %llu %llu %lld", cache->name,
			    cache->entry.size, stats.live, stats.free, stats.pages, stats.allocs,
			    (u64)stats.pages * PAGE_SIZE, stats.releasable, stats.saved);
}

static void class_rows(struct sgipool_table *table)
{
	for (int i = 0; i < __SGIPOOL_CLASSES; i++)
		common_cells(table, sgipool_classes[i]);
}

static void cache_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link) {
		const char *pooled = sgipool_mode(cache) & SGIPOOL_MODE_GUARD ? "guard" : "pool";

		if (sgipool_is_front(cache))
			continue;
		common_cells(table, cache);
		sgipool_table_cells(table, "%s %s %ld %lu %lu", cache->module,
				    sgipool_slab_backing(cache) ?: pooled,
				    atomic_long_read(&cache->failures), cache->args.reserve,
				    cache->args.limit);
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

static void lists_of(struct sgipool_table *table, struct sgipool_cache *cache)
{
	int id;

	for_each_possible_cpu(id)
		if (cpu_present(id) || cpu_online(id))
			sgipool_table_cells(table, "%s cpu%d %lu", cache->name, id,
					    list_length(cache, sgipool_cpu_length(heap, id)));
	for_each_online_node(id)
		sgipool_table_cells(table, "%s depot%d %lu", cache->name, id,
				    list_length(cache, READ_ONCE(heap->nodes[id]->depot.length) *
						       heap->batch));
	for_each_online_node(id)
		sgipool_table_cells(table, "%s pages%d %lu", cache->name, id,
				    list_length(cache, READ_ONCE(heap->nodes[id]->pages.free)));
	if (cache->args.reserve)
		sgipool_table_cells(table, "%s reserve %lu", cache->name,
				    READ_ONCE(cache->reserve.length));
	if (cache->heaps[SGIPOOL_GUARDED])
		sgipool_table_cells(table, "%s quarantine %lu", cache->name,
				    list_length(cache, sgipool_quarantine_length(heap)));
}

static void list_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache = sgipool_front;
	struct sgipool_heap *heap;

	list_for_each_entry_continue(cache, &sgipool_registry, link) {
		sgipool_for_each_heap(heap, cache)
			mutex_lock_nested(&heap->drain_lock, !!heap->guard);
		lists_of(table, cache);
		sgipool_for_each_heap(heap, cache)
			mutex_unlock(&heap->drain_lock);
		cond_resched();
	}
}

static void fallback_rows(struct sgipool_table *table)
{
	static const char *const names[SGIPOOL_NR_REASONS] = {
		"size", "bypass", "backing", "account", "dma", "thisnode", "flags", "no-page"
	};
	int cpu;

	for (int reason = 0; reason < SGIPOOL_NR_REASONS; reason++) {
		u64 sum = 0;

		for_each_possible_cpu(cpu)
			sum += sgipool_peek(per_cpu(sgipool_fallbacks[reason], cpu));
		sgipool_table_cells(table, "%s %llu", names[reason], sum);
	}
}

static void holder_rows(struct sgipool_table *table)
{
	struct sgipool_holder *holder;
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link) {
		struct sgipool_heap *heap = READ_ONCE(cache->heaps[SGIPOOL_GUARDED]);

		if (!heap)
			continue;
		sgipool_for_each_holder(holder, heap->guard) {
			long live = atomic_long_read(&holder->live);

			if (live)
				sgipool_table_cells(table, "%s %s %s %ld %ld", cache->name,
						    holder->function, holder->module, live,
						    atomic_long_read(&holder->bytes));
		}
	}
}

static void fail_rows(struct sgipool_table *table)
{
	struct sgipool_cache *cache;

	list_for_each_entry(cache, &sgipool_registry, link) {
		long countdown = atomic_long_read(&cache->countdown);

		if (countdown)
			sgipool_table_cells(table, "%s %ld", cache->name, countdown);
	}
}

static const struct table_file {
	const char *name;
	umode_t mode;
	const char *header;
	void (*rows)(struct sgipool_table *table);
} files[] = {
	{ "classes", 0400, COMMON_COLUMNS, class_rows },
	{ "caches", 0400, COMMON_COLUMNS " module backing #failures #reserve #limit", cache_rows },
	{ "lists", 0400, "name list #length", list_rows },
	{ "fallback", 0400, "reason #allocs", fallback_rows },
	{ "holders", 0400, "name function module #live #bytes", holder_rows },
	{ "fail", 0600, "name #countdown", fail_rows },
};

/* The whole table at once, so that a reader gets each cache once however they come and go. */
static int table_show(struct seq_file *seq, void *unused)
{
	const struct table_file *file = seq->private;

	guard(mutex)(&sgipool_registry_lock);
	sgipool_table_show(seq, file->header, file->rows);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(table);

/* @command is "NAME N". */
static int fail_arm(char *command)
{
	const char *name = strsep(&command, " \t");
	struct sgipool_cache *cache;
	unsigned long n;

	if (!command || kstrtoul(skip_spaces(command), 10, &n))
		return -EINVAL;
	guard(mutex)(&sgipool_registry_lock);
	cache = sgipool_lookup(name);
	if (cache)
		sgipool_fail_nth(cache, n);
	return cache ? 0 : -ENOENT;
}

static ssize_t fail_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	char *command;
	int err;

	if (count > PAGE_SIZE)
		return -EINVAL;
	command = memdup_user_nul(from, count);
	if (IS_ERR(command))
		return PTR_ERR(command);
	err = fail_arm(strim(command));
	kfree(command);
	return err ?: count;
}

static const struct file_operations fail_fops = {
	.owner = THIS_MODULE,
	.open = table_open,
	.read = seq_read,
	.write = fail_write,
	.llseek = seq_lseek,
	.release = single_release,
};

void sgipool_debugfs_start(void)
{
	const struct table_file *file;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (file = files; file < files + ARRAY_SIZE(files); file++)
		debugfs_create_file(file->name, file->mode, directory, (void *)file,
				    file->rows == fail_rows ? &fail_fops : &table_fops);
}

void sgipool_debugfs_stop(void)
{
	debugfs_remove(directory);
}
