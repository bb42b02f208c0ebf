// SPDX-License-Identifier: GPL-2.0
/*
 * Aligned tables. The rows are produced twice: once to measure the columns, and
 * once to print. Cells are separated by spaces, and a row ends when it is full.
 */
#include "api.h"

#define MAX_COLUMNS	16

struct sgipool_table {
	struct seq_file *file;		/* NULL while measuring */
	unsigned int columns;
	unsigned int next;
	unsigned long numeric;		/* a bit for each column that is aligned right */
	int widths[MAX_COLUMNS];
};

static void table_add_cell(struct sgipool_table *table, const char *text)
{
	unsigned int column = table->next;
	int *width = &table->widths[column];

	table->next = (column + 1) % table->columns;
	if (!table->file) {
		*width = max_t(int, *width, strlen(text));
		return;
	}
	if (table->numeric & BIT(column))
		seq_printf(table->file, "%*s", *width, text);
	else
		seq_printf(table->file, "%-*s", table->next ? *width : 0, text);
	seq_puts(table->file, table->next ? "  " : "\n");
}

void sgipool_table_cells(struct sgipool_table *table, const char *fmt, ...)
{
	char cells[SGIPOOL_NAME_MAX + 256], *rest = cells;
	va_list args;

	va_start(args, fmt);
	vsnprintf(cells, sizeof(cells), fmt, args);
	va_end(args);
	while (rest)
		table_add_cell(table, strsep(&rest, " "));
}

/* In @header, '#' before a column's name marks it as numeric. */
void sgipool_table_show(struct seq_file *file, const char *header,
			void (*rows)(struct sgipool_table *table))
{
	struct sgipool_table table = { .columns = 1 };
	char names[128], *name = names;

	for (; *header; header++) {
		if (*header == '#')
			table.numeric |= BIT(table.columns - 1);
		else
			*name++ = *header;
		table.columns += *header == ' ';
	}
	*name = '\0';

	sgipool_table_cells(&table, "%s", names);
	rows(&table);
	table.file = file;
	sgipool_table_cells(&table, "%s", names);
	rows(&table);
}
