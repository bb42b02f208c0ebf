// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that keep a CPU to themselves: a real-time spinner, and a poller on an isolated
 * CPU. Each leaves objects on its CPU's lists and then spins, so reclaim, ageing and
 * destroys must manage without that CPU's help.
 */
#include <linux/kthread.h>
#include <linux/sched/isolation.h>

#include "torture.h"

#define STEPS		32
#define SPIN_MS		150

struct cpumask shared_cpus;

static struct task_struct *poller;
static struct rnd_state poller_dice;

/* cond_resched() lets grace periods end, but a real-time task does not yield by it. */
static void use_then_spin(struct rnd_state *dice)
{
	unsigned long end;
	int i;

	for (i = 0; i < STEPS; i++)
		traffic_step(random_target(dice), dice);
	end = jiffies + msecs_to_jiffies(roll(dice, SPIN_MS));
	while (time_before(jiffies, end)) {
		cpu_relax();
		cond_resched();
	}
}

/* It arrives at full priority, and so preempts whatever ran there, at any point. */
void hog_in_real_time(struct rnd_state *dice)
{
	sched_set_fifo_low(current);
	visit_a_cpu(dice);
	use_then_spin(dice);
	sched_set_normal(current, 0);
	tally(TALLY_SPIN, 1);
}

static unsigned int isolated_cpu(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (!cpumask_test_cpu(cpu, &shared_cpus))
			return cpu;
	return nr_cpu_ids;
}

static int poll(void *unused)
{
	set_cpus_allowed_ptr(current, cpumask_of(isolated_cpu()));
	do {
		use_then_spin(&poller_dice);
		tally(TALLY_POLL, !cpumask_test_cpu(raw_smp_processor_id(), &shared_cpus));
	} while (!kthread_should_stop());
	return 0;
}

void hogs_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (housekeeping_cpu(cpu, HK_TYPE_DOMAIN))
			cpumask_set_cpu(cpu, &shared_cpus);
	seed_dice(&poller_dice);
}

int poller_start(void)
{
	return isolated_cpu() < nr_cpu_ids ? thread_launch(&poller, poll, NULL, "poller") : 0;
}

void poller_stop(void)
{
	thread_end(&poller);
}
