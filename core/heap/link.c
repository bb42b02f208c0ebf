// SPDX-License-Identifier: GPL-2.0
/*
 * Lists of free objects: linking a new block's, and walking any. include/fast.h has the encoding.
 *
 * A client's stray write can reach a link, so it is followed only if it leads into the linear map,
 * whose size this file keeps. A list with a damaged link is given up. Its
 * objects are lost: neither free nor live.
 */
#include <linux/random.h>
#include <linux/siphash.h>

#include "heap.h"

/* A multiplier for which a linear generator of 32 bits has good top bits. */
#define SHUFFLE_MULTIPLIER	0x915f77f5U

unsigned long __sgipool_linear_size __read_mostly;
EXPORT_SYMBOL_GPL(__sgipool_linear_size);

static siphash_key_t shuffle_key __read_mostly;
static atomic_t shuffles;

/* Memory hotplug may extend the linear map at any time, and need not tell high_memory. */
void sgipool_cover_linear_map(const void *end)
{
	unsigned long size = (unsigned long)kasan_reset_tag(end) - PAGE_OFFSET;
	unsigned long old = READ_ONCE(__sgipool_linear_size);

	while (old < size && !try_cmpxchg(&__sgipool_linear_size, &old, size))
		;
}

void sgipool_links_start(void)
{
	sgipool_cover_linear_map(high_memory);
	get_random_bytes(&shuffle_key, sizeof(shuffle_key));
}

void sgipool_links_choose_secret(struct sgipool_heap *heap)
{
	unsigned long encoder = get_random_long() | 1, decoder = encoder;

	/* Each step of Newton's method doubles the bits of the inverse that are right. */
	while (encoder * decoder != 1)
		decoder *= 2 - encoder * decoder;
	heap->encoder = encoder;
	heap->decoder = decoder;
}

/* Whether @other, which is in the linear map, can follow the free object @obj. For any context. */
notrace bool __sgipool_are_siblings(const void *obj, const void *other)
{
	if (other == __SGIPOOL_END)
		return true;
	return IS_ALIGNED((unsigned long)other, __SGIPOOL_GRAIN) && virt_addr_valid(other) &&
	       sgipool_node_owns(sgipool_node_of(obj), other);
}
EXPORT_SYMBOL_GPL(__sgipool_are_siblings);

static struct sgipool_batch link_in_order(const struct sgipool_heap *heap, void *first,
					  unsigned int count)
{
	const unsigned long stride = heap->layout.stride, offset = heap->layout.link_offset;
	const unsigned long encoder = heap->encoder;
	void *end = first + count * stride;

	for (void *obj = first; obj != end; obj += stride)
		__sgipool_link(obj, offset)->link = __sgipool_encode(obj, obj + stride, encoder);
	sgipool_set_next(heap, end - stride, __SGIPOOL_END);
	return (struct sgipool_batch){ first, end - stride, count };
}

/* Builds a ring, by putting each entry behind a random earlier one, and cuts it anywhere. */
static struct sgipool_batch link_at_random(const struct sgipool_heap *heap, void *first,
					   unsigned int count)
{
	const unsigned long stride = heap->layout.stride, offset = heap->layout.link_offset;
	const unsigned long encoder = heap->encoder;
	/* get_random_u32() would now and then cost thousands of instructions. */
	u64 seed = siphash_1u64(atomic_inc_return(&shuffles), &shuffle_key);
	u32 random = lower_32_bits(seed) | 1;
	void *tail = first + reciprocal_scale(upper_32_bits(seed), count) * stride;

	sgipool_set_next(heap, first, first);
	for (unsigned int i = 1; i < count; i++) {
		void *obj = first + i * stride, *earlier;
		unsigned long link;

		random *= SHUFFLE_MULTIPLIER;
		earlier = first + reciprocal_scale(random, i) * stride;
		/* The encoding is linear, so a link can change hands without being decoded. */
		link = __sgipool_link(earlier, offset)->link + (obj - earlier) * encoder;
		__sgipool_link(obj, offset)->link = link;
		__sgipool_link(earlier, offset)->link = __sgipool_encode(earlier, obj, encoder);
	}
	return (struct sgipool_batch){ sgipool_read_link(heap, tail), tail, count };
}

/* Makes a list of a block's @count entries, in the order that the slab allocator would. */
struct sgipool_batch sgipool_link_all(const struct sgipool_heap *heap, void *first,
				      unsigned int count)
{
	if (IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM))
		return link_at_random(heap, first, count);
	return link_in_order(heap, first, count);
}

void __sgipool_report_damage(struct sgipool_heap *heap)
{
	void *obj = xchg(&heap->damaged, NULL);

	if (obj)
		sgipool_report(SGIPOOL_CORRUPT_LIST, heap->name,
			       "%p was written at offset %u while free; the rest of its list is given up",
			       obj, heap->layout.link_offset);
}

/*
 * Counts @length objects behind @obj's damaged link as lost. The report comes later, since
 * logging can wake a task, and a free under that task's run queue may be waiting for our lock.
 */
void sgipool_give_up(struct sgipool_heap *heap, void *obj, unsigned long length)
{
	WRITE_ONCE(heap->damaged, obj);
	/* By a link that is whole, a sweep knows a lost object from a live one. */
	sgipool_set_next(heap, obj, __SGIPOOL_END);
	atomic_long_add(length, &heap->lost);
}

/*
 * Moves the first @n objects of @list to @front, whose last link is left as it is. If a link on
 * the way is damaged, it empties @list instead, and returns false.
 */
bool sgipool_batch_split(struct sgipool_heap *heap, struct sgipool_batch *list, unsigned int n,
			 struct sgipool_batch *front)
{
	const unsigned long offset = heap->layout.link_offset, decoder = heap->decoder;
	/* The last object of a block's list has no link. */
	unsigned int links = min(n, list->length - 1);
	void *obj = NULL, *next = list->head;

	sgipool_assert(n && n <= list->length);
	for (; links; links--) {
		obj = next;
		next = __sgipool_decode(obj, __sgipool_link(obj, offset)->link, decoder);
		if (unlikely(!__sgipool_may_follow(obj, next) || __sgipool_is_end(next))) {
			sgipool_give_up(heap, obj, list->length);
			*list = SGIPOOL_NO_BATCH;
			return false;
		}
	}
	if (n == list->length) {
		*front = (struct sgipool_batch){ list->head, next, n };
		*list = SGIPOOL_NO_BATCH;
		return true;
	}
	*front = (struct sgipool_batch){ list->head, obj, n };
	list->head = next;
	list->length -= n;
	return true;
}

/* Takes a batch's first object, leaving no link in it. Returns NULL if it gave the batch up. */
void *sgipool_batch_pop(struct sgipool_heap *heap, struct sgipool_batch *batch)
{
	struct sgipool_batch first;

	if (!sgipool_batch_split(heap, batch, 1, &first)) {
		sgipool_report_damage(heap);
		return NULL;
	}
	__sgipool_link(first.head, heap->layout.link_offset)->link = 0;
	return first.head;
}
