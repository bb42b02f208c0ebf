// SPDX-License-Identifier: GPL-2.0
/*
 * The word index. Its nodes come from a typed pool, and their text and line
 * numbers from the front end. A list of lines doubles as it fills, so a common
 * word's list passes through the size classes and ends up in kmalloc().
 */

#include "sgipool.h"
#include "index.h"

struct token {
	const char *text;
	size_t length;
};

static int word_construct(struct word *word, const struct token *token)
{
	char *text;

	if (token->length > KMALLOC_MAX_SIZE)
		return -E2BIG;
	text = sgipool_alloc(token->length, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	memcpy(text, token->text, token->length);
	*word = (struct word) { .text = text, .length = token->length };
	return 0;
}

static void word_destruct(struct word *word)
{
	sgipool_free(word->lines);
	sgipool_free(word->text);
}

DECLARE_SGIPOOL_CTOR(word_pool, struct word, word_construct, .dtor = word_destruct);
DEFINE_SGIPOOL(word_pool, struct word, .flags = SGIPOOL_RESETTABLE);

/* A list of n lines has room for n rounded up to a power of two. */
static int word_append_line(struct word *word, u32 line)
{
	if (!word->nr_lines || is_power_of_2(word->nr_lines)) {
		size_t size = max(2 * word->nr_lines, 1U) * sizeof(line);
		u32 *lines;

		if (size > KMALLOC_MAX_SIZE)
			return -E2BIG;
		lines = sgipool_realloc(word->lines, size, GFP_KERNEL);
		if (!lines)
			return -ENOMEM;
		word->lines = lines;
	}
	word->lines[word->nr_lines++] = line;
	return 0;
}

static int word_count(struct word *word, u32 line)
{
	bool listed = word->nr_lines && word->lines[word->nr_lines - 1] == line;
	int err = listed ? 0 : word_append_line(word, line);

	if (!err)
		word->count++;
	return err;
}

static int token_compare(const struct token *token, const struct word *word)
{
	return memcmp(token->text, word->text, min_t(size_t, token->length, word->length)) ?:
	       (token->length > word->length) - (token->length < word->length);
}

static int add_new_word(struct word_index *index, struct rb_node *parent, struct rb_node **link,
			const struct token *token, u32 line)
{
	struct word *word __free(word_pool) = sgipool_new(word_pool, GFP_KERNEL, token);
	int err = PTR_ERR_OR_ZERO(word) ?: word_count(word, line);

	if (err)
		return err;
	rb_link_node(&word->node, parent, link);
	rb_insert_color(&no_free_ptr(word)->node, &index->words);
	return 0;
}

static int add_word(struct word_index *index, const struct token *token, u32 line)
{
	struct rb_node **link = &index->words.rb_node, *parent = NULL;

	while (*link) {
		struct word *word = rb_entry(*link, struct word, node);
		int order = token_compare(token, word);

		if (!order)
			return word_count(word, line);
		parent = *link;
		link = order < 0 ? &parent->rb_left : &parent->rb_right;
	}
	return add_new_word(index, parent, link, token, line);
}

/* The kernel's isspace() is Latin-1's, and would split UTF-8 text at 0xa0. */
static bool is_separator(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/*
 * Returns 0, -ENOMEM, or -E2BIG if a word or its list of lines outgrows
 * kmalloc(). The words before a failure stay in the index.
 */
int word_index_add_text(struct word_index *index, const char *text, size_t size)
{
	size_t at = 0;
	u32 line = 1;
	int err = 0;

	while (at < size && !err) {
		struct token token = { .text = text + at };

		for (; at < size && !is_separator(text[at]); at++)
			token.length++;
		if (token.length) {
			err = add_word(index, &token, line);
		} else if (text[at++] == '\n') {
			line++;
			cond_resched();
		}
	}
	return err;
}

void word_index_clear(struct word_index *index)
{
	sgipool_reset(word_pool);
	index->words = RB_ROOT;
}

int word_index_init(void)
{
	return sgipool_create(word_pool);
}

void word_index_exit(void)
{
	sgipool_destroy(word_pool);
}
