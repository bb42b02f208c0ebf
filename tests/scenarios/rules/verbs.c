// SPDX-License-Identifier: GPL-2.0
/*
 * A client that puts one load on sgipool or on the slab allocator. A script writes to
 * its parameters, the verbs, and reads the numbers that the last one gave from "answers".
 * The kernel's lock on a module's parameters lets one verb run at a time.
 */
#include <linux/module.h>

#include "rules.h"

static char answers[128];
module_param_string(answers, answers, sizeof(answers), 0400);

void answer(unsigned long value)
{
	size_t used = strlen(answers);

	snprintf(answers + used, sizeof(answers) - used, "%lu ", value);
}

int run_verb(const char *text, const struct kernel_param *param)
{
	int (*verb)(const char *text) = param->arg;

	answers[0] = '\0';
	return verb(text);
}

static void __exit rules_exit(void)
{
	hoard_release();
	stocks_destroy();
}
module_exit(rules_exit);

MODULE_DESCRIPTION("Puts the same load on sgipool and on the slab allocator");
MODULE_LICENSE("GPL");
