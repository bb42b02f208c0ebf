/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An index of the words of a text: how often each occurs, and on which lines.
 * A word is a run of bytes that are not white space in the C locale. Only one
 * index may have words at a time, and callers serialise their use of it.
 */
#ifndef _WORD_INDEX_H
#define _WORD_INDEX_H

#include <linux/rbtree.h>
#include <linux/types.h>

struct word {
	struct rb_node node;
	char *text;		/* not terminated: a word may hold NUL */
	u32 *lines;		/* ascending, each line once */
	u32 length;
	u32 nr_lines;
	u32 count;
};

/* Sorted as by sort(1) in the C locale. All zeroes is an empty index. */
struct word_index {
	struct rb_root words;
};

int word_index_init(void);
void word_index_exit(void);
int word_index_add_text(struct word_index *index, const char *text, size_t size);
void word_index_clear(struct word_index *index);

#endif /* _WORD_INDEX_H */
