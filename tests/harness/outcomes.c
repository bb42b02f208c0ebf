// SPDX-License-Identifier: GPL-2.0
/* One test for each way in which a run can end. ./run picks them by name. */

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/module.h>

static void passes(struct kunit *test)
{
	KUNIT_SUCCEED(test);
}

static void fails(struct kunit *test)
{
	KUNIT_FAIL(test, "on purpose");
}

static void skips(struct kunit *test)
{
	kunit_skip(test, "on purpose");
}

static void crashes(struct kunit *test)
{
	panic("on purpose");
}

static void hangs(struct kunit *test)
{
	ssleep(3600);
}

static void warns(struct kunit *test)
{
	WARN_ON(test);
}

static void report_announced(struct kunit *test)
{
	kunit_info(test, "expect: made-up mistake\n");
	pr_err("sgipool: made-up mistake\n");
}

static void report_again(struct kunit *test)
{
	pr_err("sgipool: made-up mistake\n");
}

static struct kunit_case outcome_cases[] = {
	KUNIT_CASE(passes),
	KUNIT_CASE(fails),
	KUNIT_CASE(skips),
	KUNIT_CASE(crashes),
	KUNIT_CASE(hangs),
	KUNIT_CASE(warns),
	KUNIT_CASE(report_announced),
	KUNIT_CASE(report_again),
	{}
};

static struct kunit_suite outcome_suite = {
	.name = "outcomes",
	.test_cases = outcome_cases,
};

kunit_test_suite(outcome_suite);

MODULE_DESCRIPTION("Test outcomes for checking sgipool's test runner");
MODULE_LICENSE("GPL");
