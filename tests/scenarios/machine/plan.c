// SPDX-License-Identifier: GPL-2.0
/*
 * The load's one parameter. Writing "side=1 caches=8 burst=1000" to it runs that plan, and reading
 * it then gives the outcome. load.h has both.
 */
#include <linux/module.h>

#include "load.h"

#define KEY(member)	{ #member, &plan.member }

struct plan plan;
static struct outcome outcome;

static const struct {
	const char *name;
	int *value;
} keys[] = {
	KEY(side), KEY(seed), KEY(caches), KEY(size), KEY(init_once), KEY(typesafe),
	KEY(reclaimable), KEY(nolock), KEY(reserve), KEY(context), KEY(node), KEY(standing),
	KEY(keep), KEY(rounds), KEY(burst), KEY(shuffled), KEY(replace), KEY(in_turn), KEY(by_rcu),
	KEY(nap_us), KEY(pause_ms), KEY(settle_ms), KEY(whole), KEY(reader_ms),
};

static int plan_set(const char *name, const char *value)
{
	for (int i = 0; value && i < ARRAY_SIZE(keys); i++)
		if (!strcmp(keys[i].name, name))
			return kstrtoint(value, 10, keys[i].value);
	return -EINVAL;
}

static int plan_write(const char *text, const struct kernel_param *param)
{
	char *line = kstrdup(text, GFP_KERNEL), *rest, *word;
	int err = 0;

	if (!line)
		return -ENOMEM;
	plan = (struct plan){ .caches = 1, .size = 64, .node = ANY_NODE, .rounds = 1 };
	for (rest = strim(line); !err && (word = strsep(&rest, " \t\n"));) {
		const char *name = strsep(&word, "=");

		if (*name)
			err = plan_set(name, word);
	}
	kfree(line);
	if (err || plan.size < sizeof(struct rcu_head) || plan.keep > plan.standing ||
	    (plan.replace && !plan.standing))
		return -EINVAL;
	outcome = (struct outcome){};
	return run_plan(&outcome);
}

static int plan_read(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%lu %lu %lu %lu %lu %lu\n", outcome.failures, outcome.peak_kib,
			  outcome.held_kib, outcome.instructions, outcome.threads, outcome.sleeps);
}

static const struct kernel_param_ops plan_ops = { .set = plan_write, .get = plan_read };
module_param_cb(plan, &plan_ops, NULL, 0600);
MODULE_PARM_DESC(plan, "Write a plan to run it, and read its outcome");

MODULE_DESCRIPTION("Puts the same load on SLUB and on sgipool");
MODULE_LICENSE("GPL");
