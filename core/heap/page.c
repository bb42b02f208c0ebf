// SPDX-License-Identifier: GPL-2.0
/*
 * The bottom tier: pages, each with one owner and its own free list.
 *
 * Objects fill the whole page, so what we know about it lives in struct page:
 *
 *	private		the owner, a struct sgipool_node
 *	lru		its place on the owner's list for how full it is
 *	index		a union page_list
 *	_refcount	raised by __SGIPOOL_PAGE_BIAS
 */
#include "heap.h"

/* Positions are in grains. With the tail known, lists join in constant time. */
#define FIELD_BITS	(BITS_PER_LONG == 64 ? 16 : 10)

union page_list {
	struct {
		unsigned long head : FIELD_BITS;
		unsigned long tail : FIELD_BITS;
		unsigned long length : FIELD_BITS;
	};
	unsigned long word;
};

static_assert(sizeof(union page_list) == sizeof(pgoff_t));
static_assert(PAGE_SIZE / __SGIPOOL_GRAIN < BIT(FIELD_BITS), "too many objects in a page");

/* Pages released between two chances for an interrupt. */
#define RELEASE_AT_ONCE	32UL

struct workqueue_struct *sgipool_reclaim_wq;

/* page->index was renamed in newer kernels. folio->index works in all. */
static union page_list page_list_get(struct page *page)
{
	return (union page_list){ .word = READ_ONCE(((struct folio *)page)->index) };
}

static void page_list_set(struct page *page, union page_list list)
{
	WRITE_ONCE(((struct folio *)page)->index, list.word);
}

static unsigned int position_of(const void *obj)
{
	return offset_in_page(obj) / __SGIPOOL_GRAIN;
}

static void *at_position(const void *in_page, unsigned int position)
{
	return (void *)((unsigned long)in_page & PAGE_MASK) + position * __SGIPOOL_GRAIN;
}

/* A snapshot, which needs no lock. Unlike other batches, it does not end in NULL. */
struct sgipool_batch sgipool_page_list(struct page *page)
{
	union page_list list = page_list_get(page);

	return (struct sgipool_batch){
		.head = list.length ? at_position(page_address(page), list.head) : NULL,
		.tail = at_position(page_address(page), list.tail),
		.length = list.length,
	};
}

/* Which allocator any address belongs to. */
enum sgipool_memory sgipool_identify(const void *p)
{
	struct page *page;

	if (!__sgipool_is_linear(p) && (ZERO_OR_NULL_PTR(p) || !virt_addr_valid(p)))
		return SGIPOOL_INVALID;
	page = virt_to_page(p);
	if (__sgipool_is_pool_page(page))
		return SGIPOOL_POOL;
	/* A large kmalloc() is a compound page without a slab. */
	if (PageSlab(compound_head(page)) || (PageHead(page) && !offset_in_page(p)))
		return SGIPOOL_SLAB;
	return page_ref_count(page) > SGIPOOL_ORPHAN_BIAS / 2 ? SGIPOOL_ORPHAN : SGIPOOL_INVALID;
}

/* The client's object that starts at or before @p in a pool page, or NULL. */
void *sgipool_object_start(const void *p)
{
	const struct sgipool_layout *layout = &sgipool_heap_of(p)->layout;
	unsigned int offset = offset_in_page(p) - layout->first;

	if (offset >= layout->per_page * layout->pitch)
		return NULL;
	return (void *)p - offset % layout->pitch;
}

static struct list_head *pages_list_for(struct sgipool_node *node, unsigned int free)
{
	unsigned int per_page = node->heap->layout.per_page;
	enum sgipool_fill fill = free < per_page / 2 ? SGIPOOL_DENSE : SGIPOOL_SPARSE;

	sgipool_assert(free <= per_page);
	return &node->pages.lists[!free ? SGIPOOL_FULL : free == per_page ? SGIPOOL_EMPTY : fill];
}

/* Reclaim is sure to get only the empty pages, so only they show as reclaimable. */
static void pages_count_empty(struct sgipool_node *node, long change)
{
	if (!change)
		return;
	WRITE_ONCE(node->pages.empty, node->pages.empty + change);
	mod_node_page_state(NODE_DATA(node->nid), NR_KERNEL_MISC_RECLAIMABLE, change);
}

/* Appends up to @want of a page's objects to @batch. Returns how many stay. */
static unsigned int page_take(struct sgipool_heap *heap, struct page *page, unsigned int want,
			      struct sgipool_batch *batch)
{
	union page_list list = page_list_get(page);
	void *head = at_position(page_address(page), list.head), *tail = head;

	sgipool_assert(list.length && want);
	if (batch->length)
		sgipool_set_next(heap, batch->tail, head);
	else
		batch->head = head;

	if (want >= list.length) {
		want = list.length;
		tail = at_position(head, list.tail);
	} else {
		for (unsigned int i = 1; i < want; i++)
			tail = sgipool_next(heap, tail);
		list.head = position_of(sgipool_next(heap, tail));
	}
	batch->tail = tail;
	batch->length += want;
	list.length -= want;
	page_list_set(page, list);
	return list.length;
}

/* The fullest pages go first, so that the emptier ones get the chance to drain. */
static struct page *pages_fullest(struct sgipool_pages *pages)
{
	for (int fill = 0; fill < SGIPOOL_FULL; fill++)
		if (!list_empty(&pages->lists[fill]))
			return list_first_entry(&pages->lists[fill], struct page, lru);
	return NULL;
}

/* Makes a batch of 1 to @want objects from the node's pages, if they have any. */
bool sgipool_pages_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch)
{
	struct sgipool_pages *pages = &node->pages;
	struct sgipool_heap *heap = node->heap;
	unsigned long flags;
	struct page *page;
	long was_empty = 0;

	if (!READ_ONCE(pages->free))
		return false;

	batch->length = 0;
	raw_spin_lock_irqsave(&pages->lock, flags);
	while ((page = pages_fullest(pages))) {
		unsigned int length = page_list_get(page).length;

		/* Splitting a page's list means walking it, so only the first may be split. */
		if (batch->length && batch->length + length > want)
			break;
		was_empty += length == heap->layout.per_page;
		list_move(&page->lru, pages_list_for(node, page_take(heap, page, want, batch)));
	}
	WRITE_ONCE(pages->free, pages->free - batch->length);
	pages_count_empty(node, -was_empty);
	raw_spin_unlock_irqrestore(&pages->lock, flags);

	if (batch->length)
		sgipool_set_next(heap, batch->tail, NULL);
	return batch->length;
}

static struct page *page_create(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	const struct sgipool_layout layout = heap->layout;
	const unsigned long secret = heap->secret;
	void *first, *last, *obj;
	struct page *page;

	sgipool_check_preemptible();
	page = alloc_pages_node(nid, gfp | __GFP_NOMEMALLOC | __GFP_NOWARN, 0);
	if (!page)
		return NULL;

	first = page_address(page);
	last = first + (layout.per_page - 1) * layout.stride;
	for (obj = first; layout.ctor && obj <= last; obj += layout.stride)
		layout.ctor(obj);
	for (obj = first; obj < last; obj += layout.stride)
		__sgipool_link(obj, layout.link_offset)->link =
			(unsigned long)(obj + layout.stride) ^ secret;

	page_list_set(page, (union page_list){ { 0, position_of(last), layout.per_page } });
	set_page_private(page, (unsigned long)heap->nodes[page_to_nid(page)]);
	page_ref_add(page, __SGIPOOL_PAGE_BIAS);
	return page;
}

/*
 * Makes a batch of 1 to @want objects from new pages, and returns the node that
 * they turned out to be on. The pages will serve every caller, so @gfp may only
 * say how hard to try.
 */
struct sgipool_node *sgipool_pages_grow(struct sgipool_heap *heap, gfp_t gfp, int nid,
					unsigned int want, struct sgipool_batch *batch)
{
	struct page *page = page_create(heap, gfp, nid);
	unsigned int count = 0, left;
	struct sgipool_node *node;
	LIST_HEAD(fresh);

	if (!page)
		return NULL;
	node = heap->nodes[page_to_nid(page)];
	gfp = sgipool_gfp_nowait(gfp) | __GFP_THISNODE;

	/* Objects are left over only if there is a single page. */
	batch->length = 0;
	do {
		left = page_take(heap, page, want, batch);
		list_add(&page->lru, &fresh);
		count++;
	} while (batch->length + heap->layout.per_page <= want &&
		 (page = page_create(heap, gfp, node->nid)));
	sgipool_set_next(heap, batch->tail, NULL);

	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		list_splice(&fresh, pages_list_for(node, left));
		WRITE_ONCE(node->pages.count, node->pages.count + count);
		WRITE_ONCE(node->pages.free, node->pages.free + left);
	}
	return node;
}

/* Returns each object of a batch to its page. */
void sgipool_pages_put(struct sgipool_node *node, void *head)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	const unsigned int per_page = layout->per_page, offset = layout->link_offset;
	const unsigned long secret = node->heap->secret;
	struct sgipool_pages *pages = &node->pages;
	unsigned long flags, empty, count = 0, emptied = 0;

	raw_spin_lock_irqsave(&pages->lock, flags);
	while (head) {
		void *obj = head;
		union __sgipool_object *link = __sgipool_link(obj, offset);
		struct page *page = __sgipool_page(obj);
		union page_list list = page_list_get(page);
		unsigned int length = ++list.length;

		sgipool_assert(sgipool_node_of(obj) == node);
		head = (void *)(link->link ^ secret);
		link->link = (unsigned long)at_position(obj, list.head) ^ secret;
		list.head = position_of(obj);
		if (unlikely(length == 1))
			list.tail = list.head;
		page_list_set(page, list);
		count++;
		if (likely(length != 1 && length != per_page / 2 && length != per_page))
			continue;
		emptied += length == per_page;
		list_move(&page->lru, pages_list_for(node, length));
	}
	WRITE_ONCE(pages->free, pages->free + count);
	pages_count_empty(node, emptied);
	empty = pages->empty;
	raw_spin_unlock_irqrestore(&pages->lock, flags);

	if (emptied && empty > SGIPOOL_EMPTY_PAGES)
		sgipool_pages_release(node, empty - SGIPOOL_EMPTY_PAGES);
	if (emptied)
		sgipool_age_later(node->heap);
}

void sgipool_pages_put_one(void *obj)
{
	sgipool_set_next(sgipool_heap_of(obj), obj, NULL);
	sgipool_pages_put(sgipool_node_of(obj), obj);
}

/* Takes a page from its owner, and leaves it with @bias. */
static void page_disown(struct sgipool_heap *heap, struct page *page, int bias)
{
	if (heap->layout.release)
		heap->layout.release(heap, page_address(page));
	list_del(&page->lru);
	page_ref_sub(page, __SGIPOOL_PAGE_BIAS - bias);
	set_page_private(page, 0);
	page_list_set(page, (union page_list){ .word = 0 });
}

static void page_release(struct sgipool_heap *heap, struct page *page)
{
	sgipool_assert(page_list_get(page).length == heap->layout.per_page);
	/* Someone gave an object to kfree() as well, which took our reference. */
	if (page_ref_count(page) <= __SGIPOOL_PAGE_BIAS) {
		page_disown(heap, page, SGIPOOL_ORPHAN_BIAS);
		return;
	}
	page_disown(heap, page, 0);
	sgipool_check_preemptible();
	__free_page(page);
}

/* Gives up to @count empty pages to the page allocator, oldest first. Returns how many. */
unsigned long sgipool_pages_release(struct sgipool_node *node, unsigned long count)
{
	struct sgipool_pages *pages = &node->pages;
	unsigned long flags, released, now = 1;
	struct page *page, *next;
	LIST_HEAD(doomed);

	/* Do not chase pages that other CPUs keep emptying. */
	count = min(count, READ_ONCE(pages->empty));
	for (released = 0; now && released < count; released += now) {
		raw_spin_lock_irqsave(&pages->lock, flags);
		now = min3(count - released, pages->empty, RELEASE_AT_ONCE);
		for (unsigned long i = 0; i < now; i++)
			list_move(pages->lists[SGIPOOL_EMPTY].prev, &doomed);
		WRITE_ONCE(pages->count, pages->count - now);
		WRITE_ONCE(pages->free, pages->free - now * node->heap->layout.per_page);
		pages_count_empty(node, -now);
		raw_spin_unlock_irqrestore(&pages->lock, flags);

		list_for_each_entry_safe(page, next, &doomed, lru)
			page_release(node->heap, page);
	}
	return released;
}

/*
 * The pages that a dying heap still has hold leaked objects, so they are never freed.
 * A smaller bias marks them, by which even a later sgipool.ko knows them as orphans.
 */
void sgipool_pages_abandon(struct sgipool_node *node)
{
	struct page *page, *next;

	for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
		list_for_each_entry_safe(page, next, &node->pages.lists[fill], lru) {
			page_disown(node->heap, page, SGIPOOL_ORPHAN_BIAS);
			cond_resched();
		}
	}
}
