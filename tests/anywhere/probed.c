// SPDX-License-Identifier: GPL-2.0
/*
 * Makes nolock calls from kprobes: on sgipool's slow paths, on the unlocking of each of a cache's
 * locks, and on each instruction of the inline paths. Each probe then sends its own CPU an NMI,
 * which makes more. The test knows sgipool's structures, to tell which lock is held and whether
 * the gate is shut. Loading runs it, and fails if it does.
 */
#include <linux/kprobes.h>

#include "core/debug/guard.h"
#include "core/path/limit.h"
#include "tests/nmi.h"

#define RESERVE		64
#define HELD		8
#define OBJECTS		3000

/* For each place. A visit leaves work for the background, whose locks bring more visits. */
#define VISITS		500

enum place {
	DEPOT, PAGES, DRAIN, QUARANTINE, GUARD, LIMIT, STASH,
	MODE, ACTIVE, BUSY, HANDLER, RCU, SLOW_ALLOC, SLOW_FREE, HEAP_ALLOC, HEAP_FREE,
	INLINE_OPEN, INLINE_SHUT, PLACES
};

static const char *const names[PLACES] = {
	"depot", "pages", "drain", "quarantine", "guard", "limit", "stash",
	"mode", "active", "busy", "handler", "rcu", "slow_alloc", "slow_free", "heap_alloc",
	"heap_free", "inline_open", "inline_shut",
};

static unsigned long locks[SLOW_ALLOC - MODE];
module_param_array(locks, ulong, NULL, 0);
MODULE_PARM_DESC(locks, "The addresses of the locks from mode_lock to crew_lock");

struct item {
	unsigned long stamp;
	struct rcu_head rcu;
	unsigned long again;
};

/* What one context holds between its visits. */
struct hand {
	struct item *items[HELD];
	unsigned int count;
};

static struct sgipool_cache *cache;
static struct hand in_probe, in_nmis;
static unsigned long visits[PLACES], nmis, faults;

static struct item *stamp(struct item *item)
{
	if (item) {
		item->stamp = (unsigned long)item;
		item->again = (unsigned long)item;
	}
	faults += !item;
	return item;
}

/* An object that two have been given loses its stamp to the first free. */
static struct item *unstamp(struct item *item)
{
	if (item) {
		faults += item->stamp != (unsigned long)item || item->again != item->stamp;
		item->again = 0;
	}
	return item;
}

static void let_go(struct hand *hand)
{
	while (hand->count)
		sgipool_cache_free_nolock(cache, unstamp(hand->items[--hand->count]));
}

/* Fewer objects are out than the reserve, so no allocation may fail. */
static void visit(struct hand *hand)
{
	unsigned int count = 1 + hand->count % HELD;

	let_go(hand);
	while (hand->count < count)
		hand->items[hand->count++] = stamp(sgipool_cache_alloc_nolock(cache, 0));
}

static void on_nmi(struct pt_regs *regs)
{
	visit(&in_nmis);
	WRITE_ONCE(nmis, nmis + 1);
}

static int ambush(enum place place)
{
	unsigned long before = READ_ONCE(nmis);

	if (place == PLACES || (place < INLINE_OPEN && visits[place] == VISITS))
		return 0;
	visit(&in_probe);
	nmi_send(smp_processor_id());
	while (READ_ONCE(nmis) == before)
		cpu_relax();
	visits[place]++;
	return 0;
}

static enum place place_of(void *lock)
{
	struct sgipool_heap *heap;

	sgipool_for_each_heap(heap, cache) {
		if (lock == &heap->nodes[0]->depot.lock)
			return DEPOT;
		if (lock == &heap->nodes[0]->pages.lock)
			return PAGES;
		if (lock == &heap->store.drain_lock)
			return DRAIN;
		if (heap->quarantine && lock == &heap->quarantine->lock)
			return QUARANTINE;
		if (heap->quarantine && lock == &sgipool_guard_of(heap)->lock)
			return GUARD;
	}
	for (int i = 0; i < ARRAY_SIZE(locks); i++)
		if ((unsigned long)lock == locks[i])
			return MODE + i;
	/* Its structure is private, and smaller than this. */
	if ((size_t)(lock - (void *)cache->nolock) < 256)
		return STASH;
	if (cache->limit && lock == &cache->limit->lock)
		return LIMIT;
	return PLACES;
}

static int before_unlock(struct kprobe *probe, struct pt_regs *regs)
{
	return ambush(place_of((void *)regs_get_kernel_argument(regs, 0)));
}

static int on_slow_path(struct kprobe *probe, struct pt_regs *regs);

static struct kprobe probes[] = {
	{ .symbol_name = "sgipool:sgipool_slow_alloc", .pre_handler = on_slow_path },
	{ .symbol_name = "sgipool:sgipool_slow_free", .pre_handler = on_slow_path },
	{ .symbol_name = "sgipool:sgipool_heap_alloc", .pre_handler = on_slow_path },
	{ .symbol_name = "sgipool:sgipool_heap_free", .pre_handler = on_slow_path },
	{ .symbol_name = "_raw_spin_unlock", .pre_handler = before_unlock },
	{ .symbol_name = "_raw_spin_unlock_irqrestore", .pre_handler = before_unlock },
};

static int on_slow_path(struct kprobe *probe, struct pt_regs *regs)
{
	return ambush(SLOW_ALLOC + (probe - probes));
}

static bool no_progress(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	return false;
}

/* Ordinary calls that between them take every lock. */
static void use_the_cache(void)
{
	static struct sgipool_oom_handler handler = { no_progress };
	static struct item *items[OBJECTS];
	struct sgipool_cache *passing;

	sgipool_cache_set_oom_handler(cache, &handler);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < OBJECTS; i++)
			items[i] = stamp(sgipool_cache_alloc(cache, GFP_KERNEL));
		sgipool_cache_set_limit(cache, round ? 0 : 2 * OBJECTS);
		sgipool_cache_free_rcu(cache, unstamp(items[0]), rcu);
		for (int i = 1; i < OBJECTS; i++)
			sgipool_cache_free(cache, unstamp(items[i]));
		sgipool_rcu_barrier();
	}
	sgipool_cache_shrink(cache);
	sgipool_cache_remove_oom_handler(cache);

	/* A heap takes active_lock when it first has idle memory. */
	passing = sgipool_cache_create("passing", sizeof(struct item), NULL);
	if (passing)
		sgipool_cache_free(passing, sgipool_cache_alloc(passing, GFP_KERNEL));
	sgipool_cache_destroy(passing);
}

static noinline void inline_pairs(void)
{
	struct item *plain = stamp(sgipool_cache_alloc(cache, GFP_KERNEL));
	struct item *nolock = stamp(sgipool_cache_alloc_nolock(cache, 0));

	sgipool_cache_free(cache, unstamp(plain));
	sgipool_cache_free_nolock(cache, unstamp(nolock));
}

static int in_inline_path(struct kprobe *probe, struct pt_regs *regs)
{
	struct __sgipool_list *list = &this_cpu_ptr(cache->heaps[SGIPOOL_PLAIN]->cpus)->list;

	return ambush(__sgipool_is_shut(&list->gate) ? INLINE_SHUT : INLINE_OPEN);
}

/* The kernel refuses a probe in the middle of an instruction. */
static void step_through_inline_paths(void)
{
	char symbol[KSYM_SYMBOL_LEN];
	unsigned long size;

	sprint_symbol(symbol, (unsigned long)inline_pairs);
	if (sscanf(symbol, "inline_pairs+0x0/%lx [", &size) != 1)
		return;
	for (unsigned long offset = 0; offset < size; offset++) {
		struct kprobe probe = {
			.addr = (void *)inline_pairs + offset, .pre_handler = in_inline_path
		};

		if (register_kprobe(&probe))
			continue;
		for (int i = 0; i < HELD; i++)
			inline_pairs();
		unregister_kprobe(&probe);
	}
}

static int __init probed_init(void)
{
	const struct sgipool_cache_args args = { .flags = SGIPOOL_NOLOCK, .reserve = RESERVE };
	unsigned int armed = 0;
	int err;

	cache = sgipool_cache_create("probed", sizeof(struct item), &args);
	err = cache ? nmi_start() : -ENOMEM;
	if (err)
		goto destroy;
	while (armed < ARRAY_SIZE(probes) && !(err = register_kprobe(&probes[armed])))
		armed++;
	if (!err)
		use_the_cache();
	while (armed--)
		unregister_kprobe(&probes[armed]);
	step_through_inline_paths();
	nmi_stop();
	let_go(&in_probe);
	let_go(&in_nmis);
	for (int place = 0; place < PLACES; place++)
		pr_info("probed: %s %lu\n", names[place], visits[place]);
	pr_info("probed: faults %lu\n", faults);
destroy:
	sgipool_cache_destroy(cache);
	return err ?: faults ? -EIO : 0;
}
module_init(probed_init);

static void __exit probed_exit(void)
{
}
module_exit(probed_exit);

MODULE_DESCRIPTION("Calls sgipool from probes and NMIs inside sgipool");
MODULE_LICENSE("GPL");
