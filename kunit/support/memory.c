// SPDX-License-Identifier: GPL-2.0
/* Making memory short for one task, with the kernel's own fault injection. */

#include "support.h"

#define PAGES	DEBUGFS "fail_page_alloc/"
#define SLAB	DEBUGFS "failslab/"
#define DROP	"/proc/sys/vm/drop_caches"

#ifdef CONFIG_FAULT_INJECTION
/* While on, each of this task's allocations of the prepared kinds fails. */
void set_shortage(bool on)
{
	current->make_it_fail = on;
}

void end_shortage_of(struct task_struct *task)
{
	WRITE_ONCE(task->make_it_fail, false);
}

/* Fails only this task's @nth page or slab allocation from now. */
void fail_kernel_allocation(unsigned int nth)
{
	current->fail_nth = nth;
}

/* Whether that one was reached. If not, it is called off. */
bool kernel_allocation_failed(void)
{
	return !xchg(&current->fail_nth, 0);
}
#else
void set_shortage(bool on) { }
void end_shortage_of(struct task_struct *task) { }
void fail_kernel_allocation(unsigned int nth) { }
bool kernel_allocation_failed(void) { return false; }
#endif

static void fail_marked_tasks(struct kunit *test, const char *folder)
{
	static const char *const settings[][2] = {
		{ "task-filter", "1" }, { "ignore-gfp-wait", "0" }, { "verbose", "0" },
		{ "times", "-1" }, { "probability", "100" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		char *path = zeroed(test, PATH_MAX, 1);

		snprintf(path, PATH_MAX, "%s%s", folder, settings[i][0]);
		override_file(test, path, settings[i][1]);
	}
}

void prepare_shortage(struct kunit *test, unsigned int kinds)
{
	if (!IS_ENABLED(CONFIG_FAILSLAB) || !IS_ENABLED(CONFIG_FAIL_PAGE_ALLOC))
		kunit_skip(test, "needs CONFIG_FAILSLAB and CONFIG_FAIL_PAGE_ALLOC");
	if (kinds & NO_PAGES) {
		override_file(test, PAGES "min-order", "0");
		fail_marked_tasks(test, PAGES);
	}
	if (kinds & NO_SLAB)
		fail_marked_tasks(test, SLAB);
}

/* Runs every shrinker. The 4 keeps it out of the log from then on. */
void drop_caches(struct kunit *test)
{
	write_file(test, DROP, "4");
	write_file(test, DROP, "2");
}
