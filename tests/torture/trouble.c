// SPDX-License-Identifier: GPL-2.0
/* What happens to sgipool beside the traffic. Each kind of trouble has a thread. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/umh.h>

#include "torture.h"

struct trouble {
	const char *name;
	void (*cause)(struct rnd_state *dice);
	unsigned int pause_ms;		/* at most, before each time */
	struct task_struct *thread;
	struct rnd_state dice;
};

/* Those that we took off line. They may stay so for several rounds. */
static struct cpumask unplugged;

static void plug(unsigned int cpu)
{
	if (!add_cpu(cpu))
		cpumask_clear_cpu(cpu, &unplugged);
}

static void toggle_cpu(struct rnd_state *dice)
{
	unsigned int cpu = 1 + roll(dice, nr_cpu_ids - 1);

	if (!IS_ENABLED(CONFIG_HOTPLUG_CPU) || !torture_hotplug || cpu >= nr_cpu_ids ||
	    !cpumask_test_cpu(cpu, &shared_cpus))
		return;
	if (cpumask_test_cpu(cpu, &unplugged)) {
		plug(cpu);
	} else if (cpu_online(cpu) && cpu_is_hotpluggable(cpu) && !remove_cpu(cpu)) {
		cpumask_set_cpu(cpu, &unplugged);
		tally(TALLY_HOTPLUG, 1);
	}
}

static struct target *random_cache(struct rnd_state *dice)
{
	return &targets[1 + roll(dice, nr_targets - 1)];
}

static void recreate(struct rnd_state *dice)
{
	struct target *target = random_cache(dice);

	if (!target->cache)
		return;
	target_recreate(target);
	tally(TALLY_RECREATE, 1);
}

static void shrink(struct rnd_state *dice)
{
	struct target *target = random_cache(dice);
	struct crate *crate = &target->crates[roll(dice, CRATES)];

	if (!crate_try_take(crate))
		return;
	sgipool_cache_shrink(target->cache);
	crate_release(crate);
	tally(TALLY_SHRINK, 1);
}

static void reset_handlers(struct rnd_state *dice)
{
	struct target *target;

	for_each_target(target) {
		if (target->has_handler && crate_try_take(target->crates)) {
			target_reset_handler(target);
			crate_release(target->crates);
		}
	}
}

static void read_table(struct rnd_state *dice)
{
	static const char *const names[] = {
		"classes", "caches", "lists", "fallback", "fallback_by_cache", "holders",
		"profile", "guard", "fail"
	};

	kvfree(table_read(names[roll(dice, ARRAY_SIZE(names))]));
}

static bool run_program(char *program, char *argument)
{
	char *argv[6] = { "/bin/sh", "-c", "exec \"$0\" \"$1\"", program, argument };
	char *envp[2] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin" };
	int status = call_usermodehelper(argv[0], argv, envp, UMH_WAIT_PROC);

	if (status)
		complain("visitor", "%s %s ended with status %d", program, argument, status);
	return !status;
}

/* A loop in a script would not know of the pauses, in which nobody may use sgipool. */
static void load_and_unload(struct rnd_state *dice)
{
	if (!torture_visitor || !run_program("insmod", torture_visitor))
		return;
	msleep(roll(dice, 100));
	tally(TALLY_UNLOAD, run_program("rmmod", "sgipool_visitor"));
}

/* Stopped in this order. The others may be waiting for memory. */
static struct trouble troubles[] = {
	{ "pressure", pressure_apply, 900 },
	{ "spinner", hog_in_real_time, 700 },
	{ "visitor", load_and_unload, 100 },
	{ "hotplug", toggle_cpu, 500 },
	{ "recreate", recreate, 200 },
	{ "shrink", shrink, 50 },
	{ "handlers", reset_handlers, 200 },
	{ "tables", read_table, 50 },
};

static int make_trouble(void *data)
{
	struct trouble *trouble = data;

	/* Stopping the thread cuts its pause short, so each round has each trouble. */
	do {
		schedule_timeout_idle(msecs_to_jiffies(roll(&trouble->dice, trouble->pause_ms)));
		trouble->cause(&trouble->dice);
	} while (!kthread_should_stop());
	return 0;
}

void trouble_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(troubles); i++)
		seed_dice(&troubles[i].dice);
	pressure_init();
}

int trouble_start(void)
{
	int i, err = 0;

	for (i = 0; i < ARRAY_SIZE(troubles) && !err; i++)
		err = thread_launch(&troubles[i].thread, make_trouble, &troubles[i],
				    troubles[i].name);
	return err;
}

void trouble_stop(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(troubles); i++)
		thread_end(&troubles[i].thread);
}

void trouble_exit(void)
{
	unsigned int cpu;

	pressure_exit();
	for_each_cpu(cpu, &unplugged)
		plug(cpu);
	if (!cpumask_empty(&unplugged))
		complain("hotplug", "CPUs %*pbl stay off line", cpumask_pr_args(&unplugged));
}
