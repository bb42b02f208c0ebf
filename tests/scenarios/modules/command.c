// SPDX-License-Identifier: GPL-2.0
/*
 * A client of sgipool that a shell script drives. A line such as
 *
 *	size 64; create; cpu 1; alloc 1000; cpu 2; bh_off free 1000
 *
 * is written to "client" in debugfs, and runs within that one write, so it needs
 * no process to run while memory is exhausted. Reading the file then gives the
 * numbers that its commands answered.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/uaccess.h>

#include "client.h"

static DEFINE_MUTEX(client_mutex);
static DEFINE_SPINLOCK(context_lock);
static struct dentry *dentry;
static char answers[256];
static size_t answered;

void answer(unsigned long value)
{
	answered += scnprintf(answers + answered, sizeof(answers) - answered, "%lu ", value);
}

static int move_to(unsigned long cpu)
{
	return cpu < nr_cpu_ids ? set_cpus_allowed_ptr(current, cpumask_of(cpu)) : -EINVAL;
}

/* Moves to the next CPU, unless that one is off line. */
static int hop(unsigned long unused)
{
	static unsigned int turn;

	move_to(++turn % nr_cpu_ids);
	return 0;
}

static const struct command cpu_commands[] = {
	{ "cpu", move_to },
	{ "hop", hop },
	{}
};

static const struct command *find_command(const char *name)
{
	static const struct command *const tables[] = {
		cpu_commands, cache_commands, object_commands, shortage_commands,
		pressure_commands, latency_commands, meter_commands, poller_commands,
		ambush_commands, flood_commands, writer_commands
	};
	const struct command *command;
	int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++)
		for (command = tables[i]; command->name; command++)
			if (!strcmp(command->name, name))
				return command;
	return NULL;
}

/* A command may follow words that say in which context it runs. */
static int run(char *words)
{
	const char *name = strsep(&words, " ");
	const struct command *command;
	unsigned long n = 0;
	int err;

	if (words && !strcmp(name, "locked")) {
		spin_lock_irq(&context_lock);
		err = run(words);
		spin_unlock_irq(&context_lock);
		return err;
	}
	if (words && !strcmp(name, "bh_off")) {
		local_bh_disable();
		err = run(words);
		local_bh_enable();
		return err;
	}
	if (words && !strcmp(name, "preempt_off")) {
		preempt_disable();
		err = run(words);
		preempt_enable();
		return err;
	}

	command = find_command(name);
	if (!command || (words && kstrtoul(words, 0, &n)))
		return -EINVAL;
	if (command->run)
		return command->run(n);
	*command->setting = n;
	return 0;
}

static ssize_t client_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char *line = memdup_user_nul(text, size), *rest = line, *words = NULL;
	int err = 0;

	if (IS_ERR(line))
		return PTR_ERR(line);
	mutex_lock(&client_mutex);
	answered = 0;
	while (rest && !err) {
		words = strim(strsep(&rest, ";"));
		err = run(words);
	}
	shortage_end();
	pressure_end();
	latency_end();
	set_cpus_allowed_ptr(current, cpu_possible_mask);
	mutex_unlock(&client_mutex);
	if (err)
		pr_err("'%s' failed (%pe)\n", words, ERR_PTR(err));
	kfree(line);
	return err ?: size;
}

static ssize_t client_read(struct file *file, char __user *text, size_t size, loff_t *pos)
{
	guard(mutex)(&client_mutex);
	return simple_read_from_buffer(text, size, pos, answers, answered);
}

static const struct file_operations client_fops = {
	.owner = THIS_MODULE,
	.read = client_read,
	.write = client_write,
};

static int __init client_init(void)
{
	dentry = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &client_fops);
	return PTR_ERR_OR_ZERO(dentry);
}
module_init(client_init);

static void __exit client_exit(void)
{
	debugfs_remove(dentry);
	sgipool_remove_oom_handler();
	stop_polling(0);
	meter_exit();
	objects_exit();
	caches_exit();
}
module_exit(client_exit);

MODULE_DESCRIPTION("A scripted client for sgipool's scenarios");
MODULE_LICENSE("GPL");
