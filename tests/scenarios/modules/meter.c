// SPDX-License-Identifier: GPL-2.0
/*
 * The client's commands for counting an allocator's own instructions in each call. They
 * need a guest with --icount, whose cycle counter counts instructions.
 *
 * A call runs with interrupts off, between two readings of the counter. Probes read it
 * too, where the page allocator and kmalloc() are entered and left, and what lies
 * between is subtracted. So are init_once and the cost of measuring, which are constant
 * and found by calibration. All else that the call reaches counts: locks, statistics
 * and the queueing of work.
 */
#include <linux/kprobes.h>
#include <linux/timex.h>

#include "client.h"

/* Each kernel has only some of these. */
static const char *const foreign_names[] = {
	"__alloc_pages", "__alloc_pages_noprof", "alloc_pages", "alloc_pages_noprof",
	"__free_pages", "__kmalloc", "__kmalloc_noprof", "__kmalloc_node", "__kmalloc_node_noprof",
	"kmalloc_node_trace", "__kmalloc_cache_node_noprof", "kfree",
};

static struct kretprobe probes[ARRAY_SIZE(foreign_names)], *registered[ARRAY_SIZE(probes)];
static unsigned int nr_registered;

/* The call that is being measured. */
static struct {
	bool open;
	unsigned long irq_flags, start, depth, entered;
	unsigned long foreign, foreign_calls, init_calls;
} call;

static struct {
	unsigned long bracket, probe, init_once;
} cost;

/* Calls by their length. The last entry has all the longer ones too. */
#define LENGTHS		SZ_32K
static unsigned int *histogram;
static unsigned long calls, longest;

bool metering;

static int foreign_begins(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (!call.open)
		return 1;
	if (!call.depth++)
		call.entered = get_cycles();
	return 0;
}

static int foreign_ends(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (!--call.depth) {
		call.foreign += get_cycles() - call.entered;
		call.foreign_calls++;
	}
	return 0;
}

noinline void meter_init_once(void *obj)
{
	WRITE_ONCE(call.init_calls, call.init_calls + 1);
}

noinline void meter_open(void)
{
	local_irq_save(call.irq_flags);
	call.foreign = 0;
	call.foreign_calls = 0;
	call.init_calls = 0;
	call.open = true;
	call.start = get_cycles();
}

noinline unsigned long meter_close(void)
{
	long own = get_cycles() - call.start;

	call.open = false;
	local_irq_restore(call.irq_flags);
	own -= cost.bracket + call.foreign + call.foreign_calls * cost.probe +
	       call.init_calls * cost.init_once;
	own = max(own, 0L);
	histogram[min(own, LENGTHS - 1L)]++;
	longest = max_t(unsigned long, longest, own);
	calls++;
	return own;
}

static void calibrate(void)
{
	memset(&cost, 0, sizeof(cost));
	meter_open();
	cost.bracket = meter_close();
	meter_open();
	meter_init_once(NULL);
	cost.init_once = meter_close();
	meter_open();
	kfree(NULL);
	cost.probe = meter_close();
}

static void forget_calls(void)
{
	memset(histogram, 0, LENGTHS * sizeof(*histogram));
	calls = 0;
	longest = 0;
}

void meter_exit(void)
{
	unregister_kretprobes(registered, nr_registered);
	nr_registered = 0;
	kvfree(histogram);
	histogram = NULL;
	metering = false;
}

/* From now on, measures each allocation and free of one object. Allocations are atomic. */
static int start_meter(unsigned long unused)
{
	int i;

	meter_exit();
	histogram = kvcalloc(LENGTHS, sizeof(*histogram), GFP_KERNEL);
	if (!histogram)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i] = (struct kretprobe){
			.kp.symbol_name = foreign_names[i],
			.entry_handler = foreign_begins,
			.handler = foreign_ends,
		};
		if (!register_kretprobe(&probes[i]))
			registered[nr_registered++] = &probes[i];
	}
	calibrate();
	if (call.foreign_calls != 1)
		return -EOPNOTSUPP;
	forget_calls();
	metering = true;
	return 0;
}

/* Measures @n calls of the page allocator, of which next to nothing should remain. */
static int meter_pages(unsigned long n)
{
	if (!metering)
		return -ENOENT;
	meter_open();
	while (n--) {
		struct page *page = alloc_page(GFP_ATOMIC);

		if (page)
			__free_page(page);
	}
	meter_close();
	return 0;
}

/* Answers the 99.9th percentile and the maximum since it last did. */
static int tell_lengths(unsigned long unused)
{
	unsigned long length = 0, seen = 0;

	if (!metering || !calls)
		return -ENOENT;
	while ((seen += histogram[length]) < calls - calls / 1000)
		length++;
	answer(length);
	answer(longest);
	forget_calls();
	return 0;
}

const struct command meter_commands[] = {
	{ "meter", start_meter },
	{ "meter_pages", meter_pages },
	{ "lengths", tell_lengths },
	{}
};
