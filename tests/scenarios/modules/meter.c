// SPDX-License-Identifier: GPL-2.0
/*
 * The client's commands for counting the instructions of each call. They need a guest with
 * --icount, whose cycle counter counts instructions.
 *
 * A call runs with interrupts off, between two readings of the counter. All that it reaches
 * counts: the page allocator, clearing, init_once, and the readings themselves.
 */
#include <linux/timex.h>

#include "client.h"

/* The call that is being measured. */
static unsigned long irq_flags, start;

/* Calls by their length. The last entry has all the longer ones too. */
#define LENGTHS		SZ_128K
static unsigned int *histogram;
static unsigned long calls, longest;

bool metering;

noinline void meter_open(void)
{
	local_irq_save(irq_flags);
	start = get_cycles();
}

noinline void meter_close(void)
{
	unsigned long length = get_cycles() - start;

	local_irq_restore(irq_flags);
	histogram[min(length, LENGTHS - 1UL)]++;
	longest = max(longest, length);
	calls++;
}

static void forget_calls(void)
{
	memset(histogram, 0, LENGTHS * sizeof(*histogram));
	calls = 0;
	longest = 0;
}

void meter_exit(void)
{
	kvfree(histogram);
	histogram = NULL;
	metering = false;
}

/* From now on, measures each allocation and free of one object. Allocations are atomic. */
static int start_meter(unsigned long unused)
{
	meter_exit();
	histogram = kvcalloc(LENGTHS, sizeof(*histogram), GFP_KERNEL);
	if (!histogram)
		return -ENOMEM;
	forget_calls();
	metering = true;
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
	{ "lengths", tell_lengths },
	{}
};
