// SPDX-License-Identifier: GPL-2.0
/* The tables: their format, and figures that agree with what was done. */

#include <linux/ctype.h>
#include <linux/fs.h>

#include "support/support.h"

#define SHARED	"name size live free pages allocs held releasable saved peak"
#define FAILED	" failures over_limit no_memory injected"

static const struct {
	const char *path, *columns;
} files[] = {
	{ TABLES "classes", SHARED FAILED },
	{ TABLES "caches", SHARED FAILED " module backing reserve limit" },
	{ TABLES "lists", "name list length" },
	{ TABLES "fallback", "reason allocs" },
	{ TABLES "holders", "name function module live bytes" },
	{ TABLES "fail", "name countdown" },
	{ TABLES "fallback_by_cache", "name reason allocs" },
	{ TABLES "profile", "name function module live bytes" },
	{ TABLES "guard", "name" },
};

static void only_root_has_access(struct kunit *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct inode *inode = file_inode(open_file(test, files[i].path, O_RDONLY));

		KUNIT_EXPECT_EQ_MSG(test, inode->i_mode & 0477, 0400, "%s", files[i].path);
		KUNIT_EXPECT_TRUE(test, uid_eq(inode->i_uid, GLOBAL_ROOT_UID));
	}
}

static void headers_name_the_columns(struct kunit *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct table table = parse_table(test, read_file(test, files[i].path));
		char *columns = zeroed(test, 200, 1), *column;

		strscpy(columns, files[i].columns, 200);
		while ((column = strsep(&columns, " ")))
			KUNIT_EXPECT_STREQ(test, table_text(&table, 0, column), column);
	}
}

/* Each value starts or ends where the name of its column does. */
static void columns_are_aligned(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 8, ARGS(.flags = SGIPOOL_GUARD));
	void **objs = alloc_many(test, cache, MANY(1000));

	sgipool_kunit_cache_create(test, "a name that is far wider than any heading", 100000,
				   ARGS(.limit = LONG_MAX));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct table table = parse_table(test, read_file(test, files[i].path));
		char **cells = table.cells;
		int crooked = 0;

		for (int at = table.columns; at < table.rows * table.columns; at++) {
			int column = at % table.columns;
			long shift = (cells[at] - cells[at - column]) - (cells[column] - cells[0]);

			crooked += shift && shift + strlen(cells[at]) != strlen(cells[column]);
		}
		KUNIT_EXPECT_EQ_MSG(test, crooked, 0, "%s", files[i].path);
	}
	free_many(cache, objs, MANY(1000));
}

static void sixteen_classes_and_no_totals(struct kunit *test)
{
	struct table table = read_table(test, "classes");

	KUNIT_ASSERT_EQ(test, table.rows, 1 + 16);
	for (int row = 1; row < table.rows; row++) {
		const char *name = table_text(&table, row, "name");

		KUNIT_EXPECT_STREQ(test, name, class_name(8 * row));
		KUNIT_EXPECT_EQ(test, table_number(&table, row, "size"), 8 * row);
	}
}

static void a_cache_row_describes_it(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 100, ARGS(.reserve = 3, .limit = 7));
	void **objs = alloc_many(test, cache, 7);

	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	free_many(cache, objs, 2);
	KUNIT_EXPECT_STREQ(test, cell_text(test, "caches", SUBJECT, "module"), KBUILD_MODNAME);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "size"), 100);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 5);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), 7);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 1);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "reserve"), 3);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "limit"), 7);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "free"), list_length(test, SUBJECT, ""));
	free_many(cache, objs + 2, 5);
}

static void lists_show_where_objects_are(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	void **objs;

	need_fast_paths(test);
	objs = alloc_many(test, cache, 5000);
	free_many(cache, objs + 1, 4999);
	KUNIT_EXPECT_EQ(test, count_rows(test, "lists", SUBJECT), num_online_cpus() + 2);
	KUNIT_EXPECT_GT(test, list_length(test, SUBJECT, "cpu0"), 0);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "cpu1"), 0);
	KUNIT_EXPECT_GT(test, list_length(test, SUBJECT, "depot0"), 4000);

	sgipool_cache_shrink(cache);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "pages0"), PAGE_SIZE / 64 - 1);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, ""), PAGE_SIZE / 64 - 1);
	free_many(cache, objs, 1);
}

static void bytes_follow_the_pages(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 40, NULL);
	const long n = 20000;
	void **objs;

	need_fast_paths(test);
	objs = alloc_many(test, cache, 1);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "held"), subject_cell(test, "pages") * PAGE_SIZE);
	KUNIT_EXPECT_LE(test, subject_cell(test, "saved"), 0);
	free_many(cache, objs, 1);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "saved"), -subject_cell(test, "held"));

	/* kmalloc() would give each of these 64 bytes. */
	objs = zeroed(test, n, sizeof(*objs));
	for (long i = 0; i < n; i++)
		objs[i] = must(test, sgipool_alloc(40, GFP_KERNEL));
	KUNIT_EXPECT_LT(test, abs(cell(test, "classes", "class:40", "saved") +
				  cell(test, "classes", "class:40", "held") - n * 64), PAGE_SIZE);
	for (long i = 0; i < n; i++)
		sgipool_free(objs[i]);
}

static void peak_is_the_most_that_was_held(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 200, NULL);
	void **plain, **guarded;
	long most;

	need_fast_paths(test);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "peak"), 0);
	plain = alloc_many(test, cache, 3000);
	most = subject_cell(test, "held");
	KUNIT_EXPECT_GE(test, most, 3000 * 200);
	free_many(cache, plain, 3000);
	sgipool_cache_shrink(cache);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "held"), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "peak"), most);

	/* Guard has pages of its own. They add to the plain ones of the same moment only. */
	plain = alloc_many(test, cache, 1500);
	write_file(test, TABLES "guard", SUBJECT " 1");
	guarded = alloc_many(test, cache, 10);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "peak"), most);
	free_many(cache, guarded, 10);
	guarded = alloc_many(test, cache, 1500);
	KUNIT_EXPECT_GT(test, subject_cell(test, "peak"), most);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "peak"), subject_cell(test, "held"));
	free_many(cache, guarded, 1500);
	free_many(cache, plain, 1500);
}

struct slabinfo {
	long active, objects, size, each, pages, used, blocks;
};

static struct slabinfo slabinfo_of(struct kunit *test, const char *row_start)
{
	char *text = must(test, strstr(read_file(test, TABLES "slabinfo"), row_start));
	struct slabinfo row;
	int fields = sscanf(text + strlen(row_start),
			    " %ld %ld %ld %ld %ld : tunables 0 0 0 : slabdata %ld %ld", &row.active,
			    &row.objects, &row.size, &row.each, &row.pages, &row.used, &row.blocks);

	KUNIT_ASSERT_EQ(test, fields, 7);
	KUNIT_EXPECT_EQ(test, row.used, row.blocks);
	KUNIT_EXPECT_EQ(test, row.objects, row.each * row.blocks);
	return row;
}

static void slabinfo_lists_the_pooled_caches(struct kunit *test)
{
	char *text;

	need_fast_paths(test);
	sgipool_kunit_cache_create(test, "on-slab", 100, ON_SLAB());
	sgipool_kunit_cache_create(test, "# name\nx", 100, NULL);
	text = read_file(test, TABLES "slabinfo");
	KUNIT_EXPECT_TRUE(test, str_has_prefix(text, "slabinfo - version: 2.1\n# name  "));
	KUNIT_EXPECT_NOT_NULL(test, strstr(text, " <sharedavail>\nclass:8 "));
	KUNIT_EXPECT_NOT_NULL(test, strstr(text, "\n\\043\\040name\\012x "));
	KUNIT_EXPECT_NULL(test, strstr(text, "on-slab"));
}

static void slabinfo_gives_guard_its_own_row(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 100, NULL);
	struct slabinfo plain, guarded;
	void **objs, **more;

	need_fast_paths(test);
	objs = alloc_many(test, cache, 1000);
	write_file(test, TABLES "guard", SUBJECT " 1");
	more = alloc_many(test, cache, 300);
	plain = slabinfo_of(test, "\n" SUBJECT " ");
	guarded = slabinfo_of(test, "\n" SUBJECT "#guard ");
	KUNIT_EXPECT_EQ(test, plain.active, 1000);
	KUNIT_EXPECT_EQ(test, guarded.active, 300);
	KUNIT_EXPECT_EQ(test, plain.size, 104);
	KUNIT_EXPECT_GT(test, guarded.size, 104);
	KUNIT_EXPECT_EQ(test, plain.each, plain.pages * PAGE_SIZE / 104);
	KUNIT_EXPECT_EQ(test, plain.blocks * plain.pages + guarded.blocks * guarded.pages,
			subject_cell(test, "pages"));
	free_many(cache, more, 300);
	free_many(cache, objs, 1000);
}

static void caches_may_go_while_a_table_is_read(struct kunit *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct file *file = open_file(test, files[i].path, O_RDONLY);
		char *text = zeroed(test, SZ_128K, 1);
		struct sgipool_cache *caches[MANY(100)];
		size_t size, got;

		for (size_t n = 0; n < ARRAY_SIZE(caches); n++)
			caches[n] = must(test, sgipool_cache_create(SUBJECT, 8, NULL));
		size = read_some(test, file, text, 200);
		for (size_t n = 0; n < ARRAY_SIZE(caches); n++)
			sgipool_cache_destroy(caches[n]);
		while ((got = read_some(test, file, text + size, SZ_128K - 1 - size)))
			size += got;
		KUNIT_EXPECT_GT(test, parse_table(test, text).rows, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_root_has_access),
	KUNIT_CASE(headers_name_the_columns),
	KUNIT_CASE(columns_are_aligned),
	KUNIT_CASE(sixteen_classes_and_no_totals),
	KUNIT_CASE(a_cache_row_describes_it),
	KUNIT_CASE(lists_show_where_objects_are),
	KUNIT_CASE(bytes_follow_the_pages),
	KUNIT_CASE(peak_is_the_most_that_was_held),
	KUNIT_CASE(slabinfo_lists_the_pooled_caches),
	KUNIT_CASE(slabinfo_gives_guard_its_own_row),
	KUNIT_CASE(caches_may_go_while_a_table_is_read),
	{}
};

SUITE("debugfs", cases);
