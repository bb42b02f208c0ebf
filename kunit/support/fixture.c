// SPDX-License-Identifier: GPL-2.0
/* The module's life, and what happens before and after each test. */

#include "support.h"

bool guard_mode, bypass_mode;

static long front_end_live;

static bool parameter(struct kunit *test, const char *path)
{
	bool value;

	KUNIT_ASSERT_EQ(test, kstrtobool(reread_file(test, path), &value), 0);
	return value;
}

static void fixture_check(void *data)
{
	struct kunit *test = data;

	sgipool_rcu_barrier();
	KUNIT_EXPECT_EQ(test, total(test, "classes", "live"), front_end_live);
	expect_valid(test, NULL);
	KUNIT_EXPECT_EQ(test, unexpected_reports(), 0);
}

int fixture_init(struct kunit *test)
{
	move_to_cpu(0);
	guard_mode = parameter(test, PARAMETERS "guard");
	bypass_mode = parameter(test, PARAMETERS "bypass");
	front_end_live = total(test, "classes", "live");
	reports_init();
	/* Actions run in reverse, so this follows those of the test. */
	return kunit_add_action(test, fixture_check, test);
}

void need_pool_pages(struct kunit *test)
{
	if (bypass_mode)
		kunit_skip(test, "bypass has no pool pages");
}

void need_fast_paths(struct kunit *test)
{
	if (bypass_mode || guard_mode)
		kunit_skip(test, "guard and bypass have no fast paths");
}

void need_guard_mode(struct kunit *test)
{
	if (!guard_mode)
		kunit_skip(test, "needs guard=1");
}

void need_debug_build(struct kunit *test)
{
	if (!is_debug_build())
		kunit_skip(test, "needs SGIPOOL_DEBUG=y");
}

void need_two_cpus(struct kunit *test)
{
	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");
}

static int __init suites_init(void)
{
	return borrow_process();
}

static void __exit suites_exit(void)
{
	return_process();
}

module_init(suites_init);
module_exit(suites_exit);

MODULE_DESCRIPTION("KUnit suites for sgipool");
MODULE_LICENSE("GPL");
