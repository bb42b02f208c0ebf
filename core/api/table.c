// SPDX-License-Identifier: GPL-2.0
/*
 * Aligned tables. Reading from the start takes a snapshot of all the cells, so a reader
 * gets each cache once, however they come and go. Each cell is stored as its length and
 * its text, and is padded only when it is read. No cell goes through printf(), which
 * would cost several times as much.
 */
#include "api.h"

#define MAX_COLUMNS	20

struct sgipool_table {
	const struct sgipool_table_file *file;
	char *cells;
	size_t size;
	size_t used;			/* may exceed @size, and the snapshot is then retaken */
	size_t row;			/* where row number @index begins */
	loff_t index;
	unsigned int columns;
	unsigned int column;
	unsigned long numeric;		/* a bit for each column that is aligned right */
	u16 widths[MAX_COLUMNS];
};

static void table_add(struct sgipool_table *table, const char *text, u16 length)
{
	size_t at = table->used;

	table->used += sizeof(length) + ALIGN(length, sizeof(length));
	if (table->used <= table->size) {
		*(u16 *)(table->cells + at) = length;
		memcpy(table->cells + at + sizeof(length), text, length);
	}
	table->widths[table->column] = max(table->widths[table->column], length);
	if (++table->column == table->columns)
		table->column = 0;
}

void sgipool_table_text(struct sgipool_table *table, const char *text)
{
	table_add(table, text, strlen(text));
}

/* Adds a cell of a short @prefix and a number. */
void sgipool_table_numbered(struct sgipool_table *table, const char *prefix, u64 value)
{
	char text[32], *end = text + sizeof(text), *start = end;
	size_t length = 0;

	while (prefix[length])
		length++;
	do {
		*--start = '0' + do_div(value, 10);
	} while (value);
	while (length)
		*--start = prefix[--length];
	table_add(table, start, end - start);
}

/* In a header, '#' before a column's name marks it as numeric. */
static void table_add_header(struct sgipool_table *table)
{
	const char *name = table->file->header;

	for (table->columns = MAX_COLUMNS; *name; name = skip_spaces(name)) {
		size_t length;

		if (*name == '#') {
			table->numeric |= BIT(table->column);
			name++;
		}
		length = strcspn(name, " ");
		table_add(table, name, length);
		name += length;
	}
	table->columns = table->column;
	table->column = 0;
}

/* The registry's lock is not held while we wait for memory. */
static int table_snapshot(struct sgipool_table *table)
{
	table->used = sgipool_registry_size() * table->file->bytes_per_cache + PAGE_SIZE;
	do {
		size_t size = table->used + table->used / 8;

		kvfree(table->cells);
		*table = (struct sgipool_table){ .file = table->file, .size = size };
		table->cells = kvmalloc(size, GFP_KERNEL);
		if (!table->cells)
			return -ENOMEM;
		table_add_header(table);
		scoped_guard(mutex, &sgipool_registry_lock)
			table->file->rows(table);
	} while (table->used > table->size);
	return 0;
}

/* Steps over the cell at *@at. */
static const char *table_cell(struct sgipool_table *table, size_t *at, u16 *length)
{
	const char *text = table->cells + *at + sizeof(*length);

	*length = *(u16 *)(table->cells + *at);
	*at += sizeof(*length) + ALIGN(*length, sizeof(*length));
	return text;
}

static void *table_seek(struct sgipool_table *table, loff_t index)
{
	u16 length;

	if (index < table->index) {
		table->index = 0;
		table->row = 0;
	}
	for (; table->index < index && table->row < table->used; table->index++)
		for (unsigned int i = 0; i < table->columns; i++)
			table_cell(table, &table->row, &length);
	if (table->row >= table->used)
		return NULL;
	return table;
}

static void *table_start(struct seq_file *seq, loff_t *index)
{
	struct sgipool_table *table = seq->private;

	if ((!*index || !table->cells) && table_snapshot(table))
		return ERR_PTR(-ENOMEM);
	return table_seek(table, *index);
}

static void *table_next(struct seq_file *seq, void *table, loff_t *index)
{
	return table_seek(table, ++*index);
}

static void table_stop(struct seq_file *seq, void *table)
{
}

static int table_show(struct seq_file *seq, void *data)
{
	struct sgipool_table *table = data;
	size_t at = table->row, width = 0;
	char *line, *cell;
	u16 length;

	if (!table->index && table->file->preamble) {
		seq_puts(seq, table->file->preamble);
		return 0;
	}
	for (unsigned int i = 0; i < table->columns; i++)
		width += table->widths[i] + 2;
	if (seq_get_buf(seq, &line) < width) {
		seq_commit(seq, -1);
		return 0;
	}
	cell = memset(line, ' ', width);
	for (unsigned int i = 0; i < table->columns; i++) {
		const char *text = table_cell(table, &at, &length);
		char *to = cell;

		if (table->numeric & BIT(i))
			to += table->widths[i] - length;
		memcpy(to, text, length);
		cell += table->widths[i] + 2;
		width = to + length - line;
	}
	line[width] = '\n';
	seq_commit(seq, width + 1);
	return 0;
}

/* The inode's private data is a struct sgipool_table_file. */
int sgipool_table_open(struct inode *inode, struct file *file)
{
	static const struct seq_operations operations = {
		.start = table_start, .next = table_next, .stop = table_stop, .show = table_show
	};
	struct sgipool_table *table = __seq_open_private(file, &operations, sizeof(*table));

	if (!table)
		return -ENOMEM;
	table->file = inode->i_private;
	return 0;
}

int sgipool_table_release(struct inode *inode, struct file *file)
{
	struct seq_file *seq = file->private_data;

	kvfree(((struct sgipool_table *)seq->private)->cells);
	return seq_release_private(inode, file);
}
