// SPDX-License-Identifier: GPL-2.0
/*
 * Ordinary kernel code, with the drop-in header and without. A script writes "VERB NUMBER" to
 * the parameter "run", and reads what the verb answered from it.
 */
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "sgipool.h"
#include "slabs.h"

const struct slab_calls *side = &plain_calls;
static long answer;

/* side 0|1|2|3: no header, the header alone, the header with pool pages, or sgipool's own calls. */
static long set_side(unsigned long number)
{
	static const struct slab_calls *const sides[] = {
		&plain_calls, &header_calls, &pool_calls, &native_calls
	};

	if (number >= ARRAY_SIZE(sides))
		return -EINVAL;
	side = sides[number];
	return 0;
}

static long set_flags(unsigned long flags)
{
	native_args.flags = flags;
	return 0;
}

static long set_limit(unsigned long limit)
{
	native_args.limit = limit;
	return 0;
}

static const struct verb own_verbs[] = {
	{ "side", set_side }, { "flags", set_flags }, { "limit", set_limit }, {}
};

static int run(const char *text, const struct kernel_param *param)
{
	static const struct verb *const lists[] = {
		own_verbs, object_verbs, meeting_verbs, context_verbs, hardening_verbs
	};
	unsigned long number = 0;
	char name[32];

	if (!objs || sscanf(text, "%31s %lu", name, &number) < 1)
		return -EINVAL;
	for (int i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct verb *verb = lists[i]; verb->name; verb++) {
			if (strcmp(verb->name, name))
				continue;
			answer = verb->run(number);
			return min(answer, 0L);
		}
	}
	return -EINVAL;
}

module_param_call(run, run, param_get_long, &answer, 0600);

static int __init slabs_init(void)
{
	objs = vzalloc(MAX_OBJECTS * sizeof(*objs));
	return objs ? 0 : -ENOMEM;
}
module_init(slabs_init);

static void __exit slabs_exit(void)
{
	objects_exit();
	vfree(objs);
}
module_exit(slabs_exit);

MODULE_DESCRIPTION("Ordinary kernel code, with the drop-in header and without");
MODULE_LICENSE("GPL");
