// SPDX-License-Identifier: GPL-2.0
/* Caches and instances that go with their device, under a real driver's probe and unbind. */

#include <linux/platform_device.h>

#include "support/tracked.h"

#define DRIVER	"sgipool-test"

struct state {
	SGIPOOL_INSTANCE(tracked_pool) pool;
	struct sgipool_cache *cache;
};

static int probe_result;

static int probe(struct platform_device *device)
{
	struct device *dev = &device->dev;
	struct state *state = devm_kzalloc(dev, sizeof(*state), GFP_KERNEL);

	if (!state)
		return -ENOMEM;
	dev_set_drvdata(dev, state);
	state->cache = devm_sgipool_cache_create(dev, "plain", 48, ARGS(.reserve = 2));
	if (!state->cache ||
	    devm_sgipool_instance_create(dev, tracked_pool, &state->pool, "typed", NULL))
		return -ENOMEM;
	return probe_result;
}

static struct platform_driver driver = { .probe = probe, .driver.name = DRIVER };

static void unplug(void *device)
{
	platform_device_unregister(device);
	platform_driver_unregister(&driver);
}

/* A device whose probe has run, and has returned @result. */
static struct device *plug(struct kunit *test, int result)
{
	struct platform_device *device;

	device = platform_device_register_simple(DRIVER, PLATFORM_DEVID_NONE, NULL, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	probe_result = result;
	KUNIT_EXPECT_EQ(test, platform_driver_register(&driver), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unplug, device), 0);
	return &device->dev;
}

static int rows(struct kunit *test)
{
	return count_rows(test, "caches", "plain") + count_rows(test, "caches", "typed");
}

static void an_unbind_destroys_both(struct kunit *test)
{
	struct device *dev = plug(test, 0);
	struct state *state = must(test, dev_get_drvdata(dev));
	struct tracked *obj;

	KUNIT_EXPECT_EQ(test, rows(test), 2);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "plain", "reserve"), 2);
	KUNIT_EXPECT_STREQ(test, cell_text(test, "caches", "plain", "module"), KBUILD_MODNAME);
	fail_construction(0);
	journal();
	obj = must(test, sgipool_instance_new(tracked_pool, &state->pool, GFP_KERNEL, 1));
	sgipool_instance_delete_rcu(tracked_pool, &state->pool, obj, rcu);
	device_release_driver(dev);
	EXPECT_JOURNAL(test, "C1 D1");
	KUNIT_EXPECT_EQ(test, rows(test), 0);
}

static void so_does_a_probe_that_fails(struct kunit *test)
{
	plug(test, -ENODEV);
	KUNIT_EXPECT_EQ(test, rows(test), 0);
}

static void an_instance_may_be_destroyed_early(struct kunit *test)
{
	struct device *dev = plug(test, 0);
	struct state *state = must(test, dev_get_drvdata(dev));

	sgipool_instance_destroy(tracked_pool, &state->pool);
	KUNIT_EXPECT_EQ(test, rows(test), 1);
	device_release_driver(dev);
	KUNIT_EXPECT_EQ(test, rows(test), 0);
}

static void bad_arguments_are_refused(struct kunit *test)
{
	struct device *dev = plug(test, 0);
	struct state *state = zeroed(test, 1, sizeof(*state));
	int err = 0;

	EXPECT_REPORT(test, state->cache = devm_sgipool_cache_create(dev, "none", 0, NULL),
		      "cannot create", "the size is 0");
	KUNIT_EXPECT_NULL(test, state->cache);
	EXPECT_REPORT(test,
		      err = devm_sgipool_instance_create(dev, tracked_pool, &state->pool, "", NULL),
		      "cannot create", "the name is empty");
	KUNIT_EXPECT_EQ(test, err, -ENOMEM);
}

static struct sgipool_cache *create_failing(struct device *dev, unsigned int nth, bool *failed)
{
	struct sgipool_cache *cache;

	fail_kernel_allocation(nth);
	cache = devm_sgipool_cache_create(dev, "scarce", 48, NULL);
	*failed = kernel_allocation_failed();
	return cache;
}

/* The last allocation to fail is the device's own record of the cache. */
static void no_failure_leaves_a_cache_behind(struct kunit *test)
{
	struct device *dev = plug(test, 0);
	unsigned int refusals = 0;
	bool failed = true;

	prepare_shortage(test, NO_SLAB);
	for (unsigned int nth = 1; failed; nth++) {
		struct sgipool_cache *cache;
		int lines;

		must(test, devres_open_group(dev, NULL, GFP_KERNEL));
		lines = count_reports(test, cache = create_failing(dev, nth, &failed),
				      "cannot create", "scarce");
		KUNIT_ASSERT_EQ(test, lines, !cache);
		KUNIT_ASSERT_EQ(test, count_rows(test, "caches", "scarce"), !!cache);
		devres_release_group(dev, NULL);
		KUNIT_ASSERT_EQ(test, count_rows(test, "caches", "scarce"), 0);
		refusals += !cache;
	}
	KUNIT_EXPECT_GT(test, refusals, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_unbind_destroys_both),
	KUNIT_CASE(so_does_a_probe_that_fails),
	KUNIT_CASE(an_instance_may_be_destroyed_early),
	KUNIT_CASE(bad_arguments_are_refused),
	KUNIT_CASE(no_failure_leaves_a_cache_behind),
	{}
};

SUITE("devm", cases);
