// SPDX-License-Identifier: GPL-2.0
/* Reading sgipool's debugfs tables from inside the kernel. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/namei.h>
#include <linux/seq_file.h>
#include <linux/uio.h>

#include "torture.h"

/* Looked up once, by insmod's task: a kernel thread may have no root folder. */
static struct path folder;

void tables_init(void)
{
	int err = kern_path(torture_tables, LOOKUP_FOLLOW | LOOKUP_DIRECTORY, &folder);

	/* read_into() is only safe on a seq_file, which sgipool's files are. */
	if (!err && (folder.dentry->d_sb->s_magic != DEBUGFS_MAGIC ||
		     strcmp(folder.dentry->d_name.name, "sgipool"))) {
		path_put(&folder);
		err = -EINVAL;
	}
	if (err) {
		folder = (struct path){};
		pr_warn("no tables in %s (%pe), so pages are not checked\n", torture_tables,
			ERR_PTR(err));
	}
}

void tables_exit(void)
{
	path_put(&folder);
}

/* kernel_read() refuses debugfs files, which only read into user memory. */
static ssize_t read_into(struct file *file, char *text, size_t size)
{
	struct kvec vec = { .iov_base = text, .iov_len = size };
	struct iov_iter iter;
	struct kiocb kiocb;
	ssize_t got;

	init_sync_kiocb(&kiocb, file);
	kiocb.ki_pos = 0;
	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, size);
	do {
		got = seq_read_iter(&kiocb, &iter);
	} while (got > 0);
	return got ?: kiocb.ki_pos;
}

static char *read_whole(struct file *file)
{
	size_t size;

	for (size = SZ_16K;; size *= 2) {
		char *text = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
		ssize_t got = text ? read_into(file, text, size) : -ENOMEM;

		if (got >= 0 && got < size)
			return text;
		kvfree(text);
		if (got < 0)
			return ERR_PTR(got);
	}
}

/* The @n-th value of a line, or %NULL if it has no more than @n. */
static const char *value_at(const char *line, unsigned int n)
{
	for (;;) {
		line += strspn(line, " ");
		if (!*line || *line == '\n')
			return NULL;
		if (!n--)
			return line;
		line += strcspn(line, "\n ");
	}
}

static bool value_is(const char *value, const char *text)
{
	return strcspn(value, "\n ") == strlen(text) && str_has_prefix(value, text);
}

static const char *next_line(const char *line)
{
	line = strchr(line, '\n');
	return line && line[1] ? line + 1 : NULL;
}

static bool is_rectangular(const char *table)
{
	unsigned int columns = 0;
	const char *line;

	while (value_at(table, columns))
		columns++;
	for (line = table; line; line = next_line(line))
		if (!value_at(line, columns - 1) || value_at(line, columns))
			return false;
	return true;
}

/* Returns a well-formed table for kvfree(), or %NULL. */
char *table_read(const char *name)
{
	struct file *file;
	char *table;

	if (!folder.dentry)
		return NULL;
	file = file_open_root(&folder, name, O_RDONLY, 0);
	table = IS_ERR(file) ? ERR_CAST(file) : read_whole(file);
	if (!IS_ERR(file))
		fput(file);

	if (IS_ERR(table)) {
		if (PTR_ERR(table) != -ENOMEM)
			complain(name, "the table cannot be read (%pe)", table);
		return NULL;
	}
	tally(TALLY_TABLE, 1);
	if (is_rectangular(table))
		return table;
	complain(name, "a row has not as many values as the header");
	kvfree(table);
	return NULL;
}

/* Adds up a column over the rows named @row, or over all if that is %NULL. */
long table_sum(const char *table, const char *row, const char *column)
{
	const char *line, *heading;
	unsigned int n = 0;
	long sum = 0, value;

	while ((heading = value_at(table, n)) && !value_is(heading, column))
		n++;
	for (line = next_line(table); line; line = next_line(line)) {
		if (row && !value_is(value_at(line, 0), row))
			continue;
		if (heading && sscanf(value_at(line, n), "%ld ", &value) == 1)
			sum += value;
		else
			complain(column, "the column is missing, or holds no number");
	}
	return sum;
}
