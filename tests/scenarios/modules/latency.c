// SPDX-License-Identifier: GPL-2.0
/* The client's commands for how long sgipool keeps interrupts off: by how late a timer is. */
#include <linux/irq.h>
#include <linux/kallsyms.h>
#include <linux/stacktrace.h>

#include "tests/compat.h"
#include "client.h"

static struct hrtimer timer;
static unsigned long period, worst;

/* The least lateness, which is what taking the interrupt costs. */
static unsigned long least;

/* Where interrupts came back on, the worst time. */
static char culprit[KSYM_SYMBOL_LEN];

/* The code that this interrupt broke into, or its caller if that is an unlock. */
static unsigned long interrupted(void)
{
	unsigned long ip = instruction_pointer(get_irq_regs()), stack[16];
	unsigned int depth, i;

	if (!in_lock_functions(ip))
		return ip;
	depth = stack_trace_save(stack, ARRAY_SIZE(stack), 0);
	for (i = 1; i < depth; i++)
		if (stack[i - 1] == ip)
			return stack[i];
	return ip;
}

static bool is_allocator(const char *place)
{
	if (!use_slub)
		return strstr(place, "[sgipool]");
	return strstr(place, "slab") || strstr(place, "kmem_cache") || strstr(place, "partial");
}

/* The kernel's own tick delays this timer too, whatever code it interrupts. */
static bool follows_kernel_tick(void)
{
	static unsigned long seen[2] = { INITIAL_JIFFIES, INITIAL_JIFFIES };
	bool follows = time_after(jiffies, seen[1]);

	seen[1] = seen[0];
	seen[0] = jiffies;
	return follows;
}

/*
 * A wait counts if the allocator ended it, and then with all that it called meanwhile.
 * The page allocator's own are longer and vary, so they would hide any growth.
 */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	unsigned long late = ktime_sub(ktime_get(), hrtimer_get_expires(timer));
	static char place[KSYM_SYMBOL_LEN];
	static bool named;

	least = min(least, late);
	/* Naming a place takes so long that the kernel may put off the next interrupt. */
	named = !follows_kernel_tick() && !named && late > worst;
	if (named) {
		sprint_symbol(place, interrupted());
		if (is_allocator(place)) {
			worst = late;
			strscpy(culprit, place, sizeof(culprit));
		}
	}
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), period));
	return HRTIMER_RESTART;
}

/* Ticks every @ns until the end of the line. */
static int start_timer(unsigned long ns)
{
	if (period || !ns)
		return -EINVAL;
	period = ns;
	worst = 0;
	least = ULONG_MAX;
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&timer, period, HRTIMER_MODE_REL_HARD);
	return 0;
}

void latency_end(void)
{
	if (period)
		hrtimer_cancel(&timer);
	period = 0;
}

static int tell_worst(unsigned long unused)
{
	latency_end();
	answer(worst - min(least, worst));
	pr_info("the longest wait ended in %s\n", culprit);
	return 0;
}

const struct command latency_commands[] = {
	{ "timer", start_timer },
	{ "lateness", tell_worst },
	{}
};
