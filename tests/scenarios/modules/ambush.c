// SPDX-License-Identifier: GPL-2.0
/*
 * The client's command for preempting sgipool's ageing, and reclaiming meanwhile.
 * With one CPU and full preemption, a real-time task that reclaims can only lose the
 * CPU by waiting for something.
 */
#include <linux/kprobes.h>

#include "tests/compat.h"
#include "client.h"

static struct hrtimer timer;
static DECLARE_COMPLETION(sprung);
static unsigned long passes, delay;
static bool ageing, armed;

static enum hrtimer_restart spring(struct hrtimer *timer)
{
	complete(&sprung);
	return HRTIMER_NORESTART;
}

static int ageing_begins(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	WRITE_ONCE(ageing, true);
	if (armed && !passes--) {
		armed = false;
		hrtimer_start(&timer, delay, HRTIMER_MODE_REL_HARD);
	}
	return 0;
}

static int ageing_ends(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	WRITE_ONCE(ageing, false);
	return 0;
}

/*
 * Lets ageing run "passes" times, and reclaims @ns into its next run. Answers whether
 * that run was still under way, the pages reclaimed, and how often reclaim slept.
 */
static int ambush(unsigned long ns)
{
	struct kretprobe probe = {
		.kp.symbol_name = "sgipool:reclaim_ageing_work",
		.entry_handler = ageing_begins,
		.handler = ageing_ends,
	};
	unsigned long sleeps;
	int err;

	delay = ns;
	armed = true;
	reinit_completion(&sprung);
	hrtimer_setup(&timer, spring, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	err = register_kretprobe(&probe);
	if (err)
		return err;

	sched_set_fifo(current);
	answer(wait_for_completion_timeout(&sprung, 20 * HZ) && READ_ONCE(ageing));
	sleeps = current->nvcsw;
	err = reclaim(0);
	answer(current->nvcsw - sleeps);
	sched_set_normal(current, 0);

	unregister_kretprobe(&probe);
	hrtimer_cancel(&timer);
	return err;
}

const struct command ambush_commands[] = {
	{ "passes", .setting = &passes },
	{ "ambush", ambush },
	{}
};
