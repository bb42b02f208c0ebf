/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the suites share. They see sgipool as a user does: through its headers,
 * its debugfs files and the kernel's log.
 *
 * Each test starts on CPU 0. It fails if it leaves front-end objects live, or
 * if sgipool logs a line that no EXPECT_REPORT() asked for. In a debug build it
 * also fails if it leaves a heap of the front end or of its subject damaged.
 */
#ifndef _SGIPOOL_TEST_SUPPORT_H
#define _SGIPOOL_TEST_SUPPORT_H

#include <linux/prandom.h>
#include <linux/sizes.h>

#include "sgipool_kunit.h"
#include "tests/debug.h"

/*
 * With KASAN and lockdep, UML takes milliseconds for the stack traces of one slab
 * or guarded object. The other kernels have the full numbers.
 */
#define MANY(n)	((n) / (IS_ENABLED(CONFIG_KASAN) ? 20 : 1))

/* fixture.c */

int fixture_init(struct kunit *test);

#define SUITE(label, cases)			\
	static struct kunit_suite suite = {	\
		.name = "sgipool_" label,	\
		.init = fixture_init,		\
		.test_cases = cases,		\
	};					\
	kunit_test_suite(suite)

/* How sgipool.ko was loaded. */
extern bool guard_mode, bypass_mode;

/* Each of these skips the test where it does not hold. */
void need_pool_pages(struct kunit *test);
void need_fast_paths(struct kunit *test);
void need_guard_mode(struct kunit *test);
void need_debug_build(struct kunit *test);
void need_two_cpus(struct kunit *test);

/* file.c: paths are those of the process that loaded the suites. */

#define DEBUGFS		"/sys/kernel/debug/"
#define TABLES		DEBUGFS "sgipool/"
#define PARAMETERS	"/sys/module/sgipool/parameters/"
#define MAX_FILE_SIZE	SZ_128K

int borrow_process(void);
void return_process(void);
struct file *open_file(struct kunit *test, const char *path, int flags);
char *reread_file(struct kunit *test, const char *path);
size_t read_some(struct kunit *test, struct file *file, char *text, size_t size);
void close_file(struct kunit *test, struct file *file);
char *read_file(struct kunit *test, const char *path);
int try_write_file(struct kunit *test, const char *path, const char *text);
void write_file(struct kunit *test, const char *path, const char *text);
void override_file(struct kunit *test, const char *path, const char *text);
bool survives_user_space(void *obj, size_t size);

/* table.c: a table's row 0 is its header. */

struct table {
	struct kunit *test;
	int rows, columns;
	char **cells;
};

struct table parse_table(struct kunit *test, char *text);
struct table read_table(struct kunit *test, const char *file);
const char *table_text(const struct table *table, int row, const char *column);
long table_number(const struct table *table, int row, const char *column);
int count_rows(struct kunit *test, const char *file, const char *name);
const char *cell_text(struct kunit *test, const char *file, const char *name, const char *column);
long cell(struct kunit *test, const char *file, const char *name, const char *column);
long total(struct kunit *test, const char *file, const char *column);
long list_length(struct kunit *test, const char *name, const char *prefix);
const char *class_name(size_t size);

/* log.c */

u64 log_position(void);
int count_lines(u64 since, const char *prefix, const char *const *words);
void announce(struct kunit *test, const char *text);
void reports_init(void);
u64 reports_begin(struct kunit *test);
int reports_end(u64 since, const char *const *words);
int unexpected_reports(void);

#define WORDS(...)	((const char *const []){ __VA_ARGS__, NULL })

/* Runs @statement, and gives the number of sgipool's lines that hold all the words. */
#define count_reports(test, statement, ...)		\
({							\
	u64 __since = reports_begin(test);		\
							\
	statement;					\
	reports_end(__since, WORDS(__VA_ARGS__));	\
})

/* There must be exactly one such line. */
#define EXPECT_REPORT(test, statement, ...)					\
do {										\
	struct kunit *__test = (test);						\
	int __lines = count_reports(__test, statement, __VA_ARGS__);		\
										\
	KUNIT_EXPECT_EQ_MSG(__test, __lines, 1, "with %s", #__VA_ARGS__);	\
} while (0)

/* context.c: each returns once @fn has run, on this CPU. */

void in_hard_interrupt(void (*fn)(void *data), void *data);
void in_soft_interrupt(void (*fn)(void *data), void *data);
void with_interrupts_off(void (*fn)(void *data), void *data);
void in_other_task(void (*fn)(void *data), void *data);
void move_to_cpu(unsigned int cpu);

/* memory.c */

#define NO_PAGES	BIT(0)
#define NO_SLAB		BIT(1)

void prepare_shortage(struct kunit *test, unsigned int kinds);
void set_shortage(bool on);
void end_shortage_of(struct task_struct *task);
void fail_kernel_allocation(unsigned int nth);
bool kernel_allocation_failed(void);
void drop_caches(struct kunit *test);

/* objects.c: the subject is the one cache that most tests need. */

#define SUBJECT		"subject"
#define ARGS(...)	(&(const struct sgipool_cache_args){ __VA_ARGS__ })
#define ON_SLAB(...)	ARGS(.flags = SGIPOOL_SLAB, __VA_ARGS__)

struct sgipool_cache *subject(struct kunit *test, size_t size,
			      const struct sgipool_cache_args *args);
long subject_cell(struct kunit *test, const char *column);
void *zeroed(struct kunit *test, size_t n, size_t size);
char *copy_text(struct kunit *test, const char *text);
void *must(struct kunit *test, void *obj);
void **alloc_many(struct kunit *test, struct sgipool_cache *cache, size_t n);
size_t take_all(struct sgipool_cache *cache, gfp_t gfp, void **objs, size_t most);
size_t take_all_in_a_shortage(struct sgipool_cache *cache, gfp_t gfp, void **objs, size_t most);
void free_many(struct sgipool_cache *cache, void **objs, size_t n);
void churn(struct kunit *test, struct sgipool_cache *cache, size_t n);
void shuffle(void **objs, size_t n);
void expect_apart(struct kunit *test, void **objs, size_t n, size_t size);
void expect_valid(struct kunit *test, struct sgipool_cache *cache);
void expect_whole(struct kunit *test, struct sgipool_cache *cache, const char *name);

static inline bool is_filled(const void *p, int byte, size_t size)
{
	return !memchr_inv(p, byte, size);
}

/* Keeps the compiler from knowing a value, and so from folding or refusing its use. */
#define opaque(value)				\
({						\
	typeof((value) + 0) __value = (value);	\
						\
	OPTIMIZER_HIDE_VAR(__value);		\
	__value;				\
})

#endif /* _SGIPOOL_TEST_SUPPORT_H */
