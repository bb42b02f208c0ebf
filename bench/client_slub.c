// SPDX-License-Identifier: GPL-2.0
/* The example client's own source, with each sgipool call replaced by the slab allocator's. */
#include "bench.h"

#undef DECLARE_SGIPOOL_CTOR
#undef DEFINE_SGIPOOL
#undef sgipool_create
#undef sgipool_destroy
#undef sgipool_new
#undef sgipool_reset

#define sgipool_alloc			kmalloc
#define sgipool_realloc			krealloc
#define sgipool_free			kfree
#define sgipool_create(pool)		pool##_create()
#define sgipool_destroy			kmem_cache_destroy
#define sgipool_new(pool, ...)		pool##_new(__VA_ARGS__)
#define sgipool_reset(pool)		pool##_delete_all(index)
#define DECLARE_SGIPOOL_CTOR(...)
#define DEFINE_SGIPOOL(...)

struct token;
struct word;
struct word_index;

static struct kmem_cache *word_pool;
static int word_pool_create(void);
static struct word *word_pool_new(gfp_t gfp, const struct token *token);
static void word_pool_delete(struct word *word);
static void word_pool_delete_all(struct word_index *index);

DEFINE_FREE(word_pool, struct word *, word_pool_delete(_T))

#define CLIENT(name)	slub_##name
#include "client.h"

static int word_pool_create(void)
{
	word_pool = KMEM_CACHE(word, BENCH_NO_MERGE);
	return word_pool ? 0 : -ENOMEM;
}

static __always_inline struct word *word_pool_new(gfp_t gfp, const struct token *token)
{
	struct word *word = kmem_cache_alloc(word_pool, gfp);
	int err;

	if (!word)
		return ERR_PTR(-ENOMEM);
	err = word_construct(word, token);
	if (!err)
		return word;
	kmem_cache_free(word_pool, word);
	return ERR_PTR(err);
}

static __always_inline void word_pool_delete(struct word *word)
{
	if (IS_ERR_OR_NULL(word))
		return;
	word_destruct(word);
	kmem_cache_free(word_pool, word);
}

/* The slab allocator has no reset, so it needs a walk. */
static __always_inline void word_pool_delete_all(struct word_index *index)
{
	struct word *word, *next;

	rbtree_postorder_for_each_entry_safe(word, next, &index->words, node)
		word_pool_delete(word);
}
