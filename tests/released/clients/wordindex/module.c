// SPDX-License-Identifier: GPL-2.0
/*
 * One word index behind three files in debugfs, under wordindex/:
 *
 *   file    write a path to index that file, or an empty line to free the index
 *   counts  each word after its count, byte for byte as "sort | uniq -c" has it
 *   lines   the count, the word with octal escapes, and its line numbers
 */

#include <linux/debugfs.h>
#include <linux/file.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "sgipool.h"
#include "index.h"

static struct word_index the_index;
static DEFINE_MUTEX(index_lock);
static struct dentry *folder;

static int index_contents(struct file *file)
{
	loff_t size = i_size_read(file_inode(file)), pos = 0;
	ssize_t length;
	char *text;
	int err;

	if (!S_ISREG(file_inode(file)->i_mode))
		return -EINVAL;
	if (size > MAX_RW_COUNT)
		return -EFBIG;
	text = kvmalloc(size, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	length = kernel_read(file, text, size, &pos);
	err = length < 0 ? length : word_index_add_text(&the_index, text, length);
	kvfree(text);
	return err;
}

static int index_path(const char *path)
{
	struct file *file;
	int err;

	guard(mutex)(&index_lock);
	word_index_clear(&the_index);
	if (!*path)
		return 0;
	file = filp_open(path, O_RDONLY | O_NONBLOCK | O_LARGEFILE, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	err = index_contents(file);
	fput(file);
	return err;
}

static ssize_t file_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	/* sgipool_free() takes what kmalloc() returned, and as a cleanup, error pointers. */
	char *path __free(sgipool_free) =
		size > PATH_MAX ? ERR_PTR(-ENAMETOOLONG) : memdup_user_nul(buf, size);

	if (IS_ERR(path))
		return PTR_ERR(path);
	*strchrnul(path, '\n') = '\0';
	return index_path(path) ?: size;
}

static const struct file_operations file_fops = {
	.owner = THIS_MODULE,
	.write = file_write,
};

static int show_words(struct seq_file *seq,
		      void (*show)(struct seq_file *seq, const struct word *word))
{
	struct rb_node *node;

	guard(mutex)(&index_lock);
	for (node = rb_first(&the_index.words); node; node = rb_next(node)) {
		const struct word *word = rb_entry(node, struct word, node);

		/* seq_file will call again with a larger buffer. */
		if (seq_has_overflowed(seq))
			break;
		seq_printf(seq, "%7u ", word->count);
		show(seq, word);
		seq_putc(seq, '\n');
	}
	return 0;
}

static void show_text(struct seq_file *seq, const struct word *word)
{
	seq_write(seq, word->text, word->length);
}

static void show_lines(struct seq_file *seq, const struct word *word)
{
	u32 i;

	seq_escape_mem(seq, word->text, word->length, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND,
		       "\\");
	for (i = 0; i < word->nr_lines; i++)
		seq_put_decimal_ull(seq, " ", word->lines[i]);
}

static int counts_show(struct seq_file *seq, void *unused)
{
	return show_words(seq, show_text);
}
DEFINE_SHOW_ATTRIBUTE(counts);

static int lines_show(struct seq_file *seq, void *unused)
{
	return show_words(seq, show_lines);
}
DEFINE_SHOW_ATTRIBUTE(lines);

static int __init wordindex_init(void)
{
	int err = word_index_init();

	if (err)
		return err;
	folder = debugfs_create_dir("wordindex", NULL);
	debugfs_create_file("file", 0200, folder, NULL, &file_fops);
	debugfs_create_file("counts", 0400, folder, NULL, &counts_fops);
	debugfs_create_file("lines", 0400, folder, NULL, &lines_fops);
	return 0;
}
module_init(wordindex_init);

static void __exit wordindex_exit(void)
{
	debugfs_remove(folder);
	word_index_clear(&the_index);
	word_index_exit();
}
module_exit(wordindex_exit);

MODULE_DESCRIPTION("An index of a text file's words, as an example of sgipool");
MODULE_LICENSE("GPL");
