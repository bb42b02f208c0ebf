/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SGIPOOL_TESTS_COMMAND_H
#define _SGIPOOL_TESTS_COMMAND_H

#include <linux/module.h>

struct command {
	int (*run)(unsigned int n);
};

static int command_set(const char *text, const struct kernel_param *param)
{
	const struct command *command = param->arg;
	unsigned int n;

	return kstrtouint(text, 10, &n) ?: command->run(n);
}

static const struct kernel_param_ops command_ops = { .set = command_set };

/* Writing a number to the module's parameter @name calls the function of that name. */
#define COMMAND(name)							\
	static struct command name##_command;				\
	module_param_cb(name, &command_ops, &name##_command, 0200);	\
	static struct command name##_command = { name }

#endif /* _SGIPOOL_TESTS_COMMAND_H */
