/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the heap layer keeps in struct page. A block is one page, or a compound page of 2, 4 or 8,
 * that is divided into objects. Objects fill all of it, so what we know about it lives here:
 *
 *	page_type	in each page: the mark of identity.h
 *	private		in each page: its owner, one of the two in a struct sgipool_node
 *	_refcount	in the first: made negative by a bias
 *	index		in the first: the block's free list, and its order
 *	lru		in the first: its place on the owner's list for how full it is
 *
 * An inline free thus needs no step from a tail page to its head. Some kernels overlay a tail's
 * private word with a field of struct folio, but use that only while it is mapped or pinned.
 *
 * The list and the order share one word. With the tail known, lists join in constant time.
 *
 *	| length | the tail's offset, in grains | the head's offset, in grains | order |
 *
 * The offsets are the low bits of the objects' addresses.
 */
#ifndef _SGIPOOL_BLOCK_H
#define _SGIPOOL_BLOCK_H

#include "heap.h"

#define BLOCK_ORDER_MASK	(__SGIPOOL_GRAIN - 1UL)

static_assert(SGIPOOL_MAX_ORDER <= BLOCK_ORDER_MASK);
static_assert(PAGE_SIZE / __SGIPOOL_GRAIN <= ULONG_MAX >> (2 * PAGE_SHIFT - 3),
	      "too many objects in a page");

/* The bits in an offset. A 32-bit word has none to spare, and so no constant will do. */
static inline unsigned int block_offset_bits(const struct sgipool_layout *layout)
{
	if (IS_ENABLED(CONFIG_64BIT))
		return PAGE_SHIFT + SGIPOOL_MAX_ORDER;
	return PAGE_SHIFT + layout->order;
}

static inline unsigned long block_offset_mask(const struct sgipool_layout *layout)
{
	return BIT(block_offset_bits(layout)) - __SGIPOOL_GRAIN;
}

static inline unsigned int block_tail_shift(const struct sgipool_layout *layout)
{
	return block_offset_bits(layout) - const_ilog2(__SGIPOOL_GRAIN);
}

static inline unsigned int block_length_shift(const struct sgipool_layout *layout)
{
	return block_offset_bits(layout) + block_tail_shift(layout);
}

/* page->index was renamed in newer kernels. folio->index works in all. */
static inline unsigned long block_word(const struct page *page)
{
	return READ_ONCE(((const struct folio *)page)->index);
}

static inline void block_set_word(struct page *page, unsigned long word)
{
	WRITE_ONCE(((struct folio *)page)->index, word);
}

static inline unsigned int block_order(const struct page *page)
{
	return block_word(page) & BLOCK_ORDER_MASK;
}

/* The first page of @p's block. */
static __always_inline struct page *block_of(const void *p)
{
	return compound_head(__sgipool_page(p));
}

static __always_inline void block_set_list(const struct sgipool_layout *layout, struct page *block,
					   struct sgipool_batch list)
{
	unsigned long mask = block_offset_mask(layout);

	block_set_word(block, (unsigned long)list.length << block_length_shift(layout) |
			      ((unsigned long)list.tail & mask) << block_tail_shift(layout) |
			      ((unsigned long)list.head & mask) | block_order(block));
}

static inline unsigned int block_length(const struct sgipool_layout *layout,
					const struct page *block)
{
	return block_word(block) >> block_length_shift(layout);
}

/* A snapshot, which needs no lock. Unlike other batches, it has no end mark. */
static __always_inline struct sgipool_batch block_list(const struct sgipool_layout *layout,
						       struct page *block)
{
	unsigned long word = block_word(block), mask = block_offset_mask(layout);
	void *base = (void *)((unsigned long)page_address(block) & ~mask);

	return (struct sgipool_batch){
		.head = base + (word & mask),
		.tail = base + (word >> block_tail_shift(layout) & mask),
		.length = word >> block_length_shift(layout),
	};
}

/* Whether @obj is the first on its block's list. */
static __always_inline bool block_is_headed_by(const struct sgipool_layout *layout, const void *obj)
{
	unsigned long word = block_word(block_of(obj));

	return !((word ^ (unsigned long)obj) & block_offset_mask(layout)) &&
	       word >> block_length_shift(layout);
}

static inline unsigned int block_objects(const struct sgipool_layout *layout,
					 const struct page *block)
{
	return layout->objects[block_order(block)];
}

#define block_for_each_page(page, block) \
	for (struct page *page = (block) + BIT(block_order(block)); page-- != (block);)

/* Inline frees read the word without the lock, and either owner is right for them. */
static inline void block_set_owner(struct page *block, unsigned long owner)
{
	block_for_each_page(page, block)
		WRITE_ONCE(page->private, owner);
}

struct page *sgipool_block_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid, unsigned int order);
struct page *sgipool_block_at_hand(struct sgipool_heap *heap, gfp_t gfp, int nid);
void sgipool_block_discard(struct page *block);
void sgipool_block_format(struct sgipool_node *node, struct page *block);
void sgipool_block_release(struct sgipool_heap *heap, struct page *block);
void sgipool_block_abandon(struct sgipool_heap *heap, struct page *block);

#endif /* _SGIPOOL_BLOCK_H */
