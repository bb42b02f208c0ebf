/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Enough of KUnit for one suite, on a kernel that has none. The suite runs when its
 * module loads, and ends with KUnit's line of totals. A failed check warns.
 */
#ifndef _KUNIT_TEST_H
#define _KUNIT_TEST_H	/* keeps the kernel's header out */

#include <linux/module.h>
#include <linux/slab.h>

struct kunit {
	bool failed;
};

struct kunit_case {
	void (*run)(struct kunit *test);
};

struct kunit_suite {
	const char *name;
	int (*suite_init)(struct kunit_suite *suite);
	struct kunit_case *test_cases;
};

#define KUNIT_CASE(fn)				{ fn }
#define KUNIT_CASE_SLOW				KUNIT_CASE
#define kunit_info(test, ...)			((void)(test), pr_info(__VA_ARGS__))

#define KUNIT_EXPECT_TRUE(test, ok, ...)	((void)(WARN_ON(!(ok)) && ((test)->failed = true)))
#define KUNIT_EXPECT_FALSE(test, bad, ...)	KUNIT_EXPECT_TRUE(test, !(bad))
#define KUNIT_EXPECT_EQ(test, a, b, ...)	KUNIT_EXPECT_TRUE(test, (a) == (b))
#define KUNIT_EXPECT_NE(test, a, b, ...)	KUNIT_EXPECT_TRUE(test, (a) != (b))
#define KUNIT_EXPECT_GE(test, a, b)		KUNIT_EXPECT_TRUE(test, (a) >= (b))
#define KUNIT_EXPECT_GT(test, a, b)		KUNIT_EXPECT_TRUE(test, (a) > (b))
#define KUNIT_EXPECT_LE(test, a, b)		KUNIT_EXPECT_TRUE(test, (a) <= (b))
#define KUNIT_EXPECT_TRUE_MSG			KUNIT_EXPECT_TRUE
#define KUNIT_EXPECT_NULL			KUNIT_EXPECT_FALSE
#define KUNIT_EXPECT_EQ_MSG			KUNIT_EXPECT_EQ
#define KUNIT_EXPECT_PTR_EQ			KUNIT_EXPECT_EQ
#define KUNIT_EXPECT_NE_MSG			KUNIT_EXPECT_NE
#define KUNIT_ASSERT_TRUE_MSG			KUNIT_EXPECT_TRUE
#define KUNIT_ASSERT_NOT_NULL			KUNIT_EXPECT_TRUE
#define KUNIT_ASSERT_FALSE			KUNIT_EXPECT_FALSE
#define KUNIT_ASSERT_FALSE_MSG			KUNIT_EXPECT_FALSE
#define KUNIT_ASSERT_EQ				KUNIT_EXPECT_EQ
#define KUNIT_ASSERT_EQ_MSG			KUNIT_EXPECT_EQ

static struct kunit_suite *const the_suite;
#define kunit_test_suite(suite)	static struct kunit_suite *const the_suite = &(suite)

static int __init run_suite(void)
{
	int error = the_suite->suite_init(the_suite), failed = 0, n;

	if (error)
		return error;
	for (n = 0; the_suite->test_cases[n].run; n++) {
		struct kunit test = { };

		the_suite->test_cases[n].run(&test);
		failed += test.failed;
	}
	pr_info("# %s: pass:%d fail:%d skip:0\n", the_suite->name, n - failed, failed);
	return 0;
}
module_init(run_suite);

static void __exit allow_unloading(void)
{
}
module_exit(allow_unloading);

#endif /* _KUNIT_TEST_H */
