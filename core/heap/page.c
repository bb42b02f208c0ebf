// SPDX-License-Identifier: GPL-2.0
/*
 * The bottom tier: pages, each with one owner and its own free list.
 *
 * Objects fill the whole page, so what we know about it lives in struct page:
 *
 *	private		its owner, one of the two in a struct sgipool_node
 *	lru		its place on the owner's list for how full it is
 *	index		its free list: see below
 *	_refcount	raised by __SGIPOOL_PAGE_BIAS
 *
 * A CPU hands out next what was freed last, so a page with one live object can stay
 * in use for ever. To compact such pages, we evacuate them: they get the node's second
 * owner, which is in no gate. Their frees then miss the inline path and come back
 * here, until the page is empty or a refill needs it.
 */
#include "heap.h"

/*
 * A page's list is one word. With the tail known, lists join in constant time.
 *
 *	| length | the tail's offset, in grains | the head's offset, in bytes |
 */
#define OFFSET_MASK	(~PAGE_MASK & -__SGIPOOL_GRAIN)
#define TAIL_SHIFT	(PAGE_SHIFT - const_ilog2(__SGIPOOL_GRAIN))
#define LENGTH_SHIFT	(PAGE_SHIFT + TAIL_SHIFT)

static_assert(PAGE_SIZE / __SGIPOOL_GRAIN <= ULONG_MAX >> LENGTH_SHIFT,
	      "too many objects in a page");

/* Pages released between two chances for an interrupt. */
#define RELEASE_AT_ONCE	16UL

/* The most pages that one refill takes objects from. */
#define TAKE_PAGES	20

/* A node with fewer pages is not worth compacting. */
#define COMPACT_FROM	32

/* While nothing is allocated, only one page in this many is evacuated. */
#define PROBE_SHARE	32

/* page->index was renamed in newer kernels. folio->index works in all. */
static unsigned long page_list_get(struct page *page)
{
	return READ_ONCE(((struct folio *)page)->index);
}

static void page_list_set(struct page *page, unsigned long list)
{
	WRITE_ONCE(((struct folio *)page)->index, list);
}

static unsigned long page_list_make(const void *head, const void *tail, unsigned long length)
{
	return length << LENGTH_SHIFT | ((unsigned long)tail & OFFSET_MASK) << TAIL_SHIFT |
	       ((unsigned long)head & OFFSET_MASK);
}

/* A snapshot, which needs no lock. Unlike other batches, it has no end mark. */
static __always_inline struct sgipool_batch page_list_unpack(struct page *page)
{
	unsigned long list = page_list_get(page);

	return (struct sgipool_batch){
		.head = page_address(page) + (list & OFFSET_MASK),
		.tail = page_address(page) + (list >> TAIL_SHIFT & OFFSET_MASK),
		.length = list >> LENGTH_SHIFT,
	};
}

struct sgipool_batch sgipool_page_list(struct page *page)
{
	return page_list_unpack(page);
}

bool sgipool_page_is_headed_by(const void *obj)
{
	unsigned long list = page_list_get(__sgipool_page(obj));

	return list >> LENGTH_SHIFT && !((list ^ (unsigned long)obj) & OFFSET_MASK);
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

/*
 * Changes the node's counts of pages. In /proc/meminfo they show as slab, and as
 * reclaimable if they are empty or their heap is reclaimable.
 */
static void pages_account(struct sgipool_node *node, long count, long empty)
{
	long reclaimable = node->heap->layout.reclaimable ? count : empty;

	WRITE_ONCE(node->pages.count, node->pages.count + count);
	WRITE_ONCE(node->pages.empty, node->pages.empty + empty);
	if (reclaimable)
		mod_node_page_state(NODE_DATA(node->nid), NR_SLAB_RECLAIMABLE_B,
				    reclaimable * (long)PAGE_SIZE);
	if (count != reclaimable)
		mod_node_page_state(NODE_DATA(node->nid), NR_SLAB_UNRECLAIMABLE_B,
				    (count - reclaimable) * (long)PAGE_SIZE);
}

/* Inline frees read the word without the lock, and either owner is right for them. */
static void page_set_owner(struct page *page, const struct sgipool_owner *owner)
{
	WRITE_ONCE(page->private, sgipool_owner_word(owner));
}

/* Files a page under its new number of @free objects, which ends any evacuation. */
static noinline void page_refile(struct sgipool_node *node, struct page *page, unsigned int free)
{
	if (unlikely(page_private(page) != sgipool_owner_word(&node->owner))) {
		page_set_owner(page, &node->owner);
		WRITE_ONCE(node->pages.evacuating, node->pages.evacuating - 1);
	}
	list_move(&page->lru, pages_list_for(node, free));
}

/* Appends up to @want of a page's objects to @batch. Returns how many stay. */
static unsigned int page_take(struct sgipool_heap *heap, struct page *page, unsigned int want,
			      struct sgipool_batch *batch)
{
	struct sgipool_batch list = page_list_unpack(page);

	sgipool_assert(list.length && want);
	if (batch->length)
		sgipool_set_next(heap, batch->tail, list.head);
	else
		batch->head = list.head;

	if (want >= list.length) {
		want = list.length;
		batch->tail = list.tail;
		page_list_set(page, 0);
	} else {
		batch->tail = sgipool_skip(heap, list.head, want - 1);
		page_list_set(page, page_list_make(sgipool_next(heap, batch->tail), list.tail,
						   list.length - want));
	}
	batch->length += want;
	return list.length - want;
}

/* The fullest pages go first, so that the emptier ones get the chance to drain. */
static struct page *pages_fullest(struct sgipool_pages *pages)
{
	for (int fill = 0; fill < SGIPOOL_FULL; fill++)
		if (!list_empty(&pages->lists[fill]))
			return list_first_entry(&pages->lists[fill], struct page, lru);
	return NULL;
}

static void pages_take_inbox(struct sgipool_node *node, unsigned int want,
			     struct sgipool_batch *batch)
{
	struct sgipool_pages *pages = &node->pages;
	void *tail;

	want = min_t(unsigned long, want, pages->inbox_length);
	tail = sgipool_skip(node->heap, pages->inbox, want - 1);
	*batch = (struct sgipool_batch){ .head = pages->inbox, .tail = tail, .length = want };
	WRITE_ONCE(pages->inbox, sgipool_next(node->heap, tail));
	WRITE_ONCE(pages->inbox_length, pages->inbox_length - want);
}

static void pages_take_sorted(struct sgipool_node *node, unsigned int want,
			      struct sgipool_batch *batch)
{
	struct page *page;
	long was_empty = 0;

	batch->length = 0;
	for (int i = 0; i < TAKE_PAGES && (page = pages_fullest(&node->pages)); i++) {
		unsigned int length = page_list_get(page) >> LENGTH_SHIFT;

		/* Splitting a page's list means walking it, so only the first may be split. */
		if (batch->length && batch->length + length > want)
			break;
		was_empty += length == node->heap->layout.per_page;
		page_refile(node, page, page_take(node->heap, page, want, batch));
	}
	WRITE_ONCE(node->pages.free, node->pages.free - batch->length);
	if (was_empty)
		pages_account(node, 0, -was_empty);
}

/* Makes a batch of 1 to @want objects from the node's inbox or pages, if they have any. */
bool sgipool_pages_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch)
{
	if (!READ_ONCE(node->pages.free) && !READ_ONCE(node->pages.inbox_length))
		return false;
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		/* The inbox's objects are scattered, and using them would undo an evacuation. */
		if (node->pages.inbox_length && !(node->pages.evacuating && node->pages.free))
			pages_take_inbox(node, want, batch);
		else
			pages_take_sorted(node, want, batch);
	}
	if (batch->length)
		sgipool_set_next(node->heap, batch->tail, node->heap->end);
	return batch->length;
}

/* The page will serve every caller, so it never comes from the emergency reserves. */
struct page *sgipool_page_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	gfp |= __GFP_NOMEMALLOC | __GFP_NOWARN | (heap->layout.reclaimable ? __GFP_RECLAIMABLE : 0);
	sgipool_check_preemptible();
	/* Only the first of these follows the task's memory policy. */
	return nid == NUMA_NO_NODE ? alloc_pages(gfp, 0) : alloc_pages_node(nid, gfp, 0);
}

static void page_format(struct sgipool_node *node, struct page *page)
{
	const struct sgipool_layout layout = node->heap->layout;
	const unsigned long secret = node->heap->secret;
	void *first = page_address(page), *obj;
	void *last = first + (layout.per_page - 1) * layout.stride;

	for (obj = first; layout.ctor && obj <= last; obj += layout.stride)
		layout.ctor(obj);
	for (obj = first; obj < last; obj += layout.stride)
		__sgipool_link(obj, layout.link_offset)->link =
			(unsigned long)(obj + layout.stride) ^ secret;

	page_list_set(page, page_list_make(first, last, layout.per_page));
	page_set_owner(page, &node->owner);
	page_ref_add(page, __SGIPOOL_PAGE_BIAS);
}

/* Makes a batch of 1 to @want objects from a new @page, and from more if they are at hand. */
void sgipool_pages_grow(struct sgipool_node *node, struct page *page, gfp_t gfp, unsigned int want,
			struct sgipool_batch *batch)
{
	struct sgipool_heap *heap = node->heap;
	unsigned int count = 0, left;
	LIST_HEAD(fresh);

	gfp = sgipool_gfp_nowait(gfp) | __GFP_THISNODE;
	/* Objects are left over only if there is a single page. */
	batch->length = 0;
	do {
		page_format(node, page);
		left = page_take(heap, page, want, batch);
		list_add(&page->lru, &fresh);
		count++;
	} while (batch->length + heap->layout.per_page <= want &&
		 (page = sgipool_page_alloc(heap, gfp, node->nid)));
	sgipool_set_next(heap, batch->tail, heap->end);

	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		list_splice(&fresh, pages_list_for(node, left));
		WRITE_ONCE(node->pages.free, node->pages.free + left);
		pages_account(node, count, 0);
	}
}

/*
 * Moves objects from the front of the list at *@head to their pages, and returns how
 * many. That is @most, or fewer if pages change lists. A @head of NULL means the inbox.
 */
unsigned int sgipool_pages_sort(struct sgipool_node *node, void **head, int most)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	const unsigned long per_page = layout->per_page, offset = layout->link_offset;
	const unsigned long secret = node->heap->secret;
	struct sgipool_pages *pages = &node->pages;
	int count = 0, emptied = 0;
	unsigned long flags;
	void *obj;

	raw_spin_lock_irqsave(&pages->lock, flags);
	for (obj = head ? *head : pages->inbox; !__sgipool_is_end(obj) && count < most; count++) {
		union __sgipool_object *link = __sgipool_link(obj, offset);
		struct page *page = __sgipool_page(obj);
		unsigned long list = page_list_get(page) + BIT(LENGTH_SHIFT);
		unsigned long length = list >> LENGTH_SHIFT, here = (unsigned long)obj;
		/* The bits in which the old head and the new differ. */
		unsigned long change = (list ^ here) & OFFSET_MASK;

		sgipool_assert(sgipool_node_of(obj) == node);
		obj = (void *)(link->link ^ secret);
		link->link = here ^ change ^ secret;
		page_list_set(page, list ^ change);
		if (likely(length != 1 && length != per_page / 2 && length != per_page))
			continue;
		if (length == 1)
			page_list_set(page, page_list_make((void *)here, (void *)here, 1));
		page_refile(node, page, length);
		most -= length == per_page ? SGIPOOL_COST_OF_EMPTYING : SGIPOOL_COST_OF_REFILING;
		emptied += length == per_page;
	}
	WRITE_ONCE(*(head ?: &pages->inbox), obj);
	WRITE_ONCE(pages->inbox_length, pages->inbox_length - (head ? 0 : count));
	WRITE_ONCE(pages->free, pages->free + count);
	if (emptied)
		pages_account(node, 0, emptied);
	raw_spin_unlock_irqrestore(&pages->lock, flags);

	if (emptied)
		sgipool_age_later(node->heap);
	return count;
}

void sgipool_pages_put_one(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);

	sgipool_set_next(node->heap, obj, node->heap->end);
	sgipool_pages_sort(node, &obj, 1);
}

/* Leaves a batch, which may be empty, in the inbox. Refills, spills and ageing empty that. */
void sgipool_pages_defer(struct sgipool_node *node, void *head)
{
	const unsigned int offset = node->heap->layout.link_offset;
	const unsigned long secret = node->heap->secret;
	unsigned int length = 0;
	void *tail = NULL;

	for (void *obj = head; !__sgipool_is_end(obj); length++) {
		tail = obj;
		obj = (void *)(__sgipool_link(obj, offset)->link ^ secret);
	}
	if (!tail)
		return;
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		sgipool_set_next(node->heap, tail, node->pages.inbox);
		WRITE_ONCE(node->pages.inbox, head);
		WRITE_ONCE(node->pages.inbox_length, node->pages.inbox_length + length);
	}
	sgipool_age_later(node->heap);
}

/* Whether over a quarter of the objects on the node's pages in use are free. */
bool sgipool_pages_are_fragmented(struct sgipool_node *node)
{
	long per_page = node->heap->layout.per_page, empty = READ_ONCE(node->pages.empty);
	long used = READ_ONCE(node->pages.count) - empty;

	return used >= COMPACT_FROM &&
	       (long)READ_ONCE(node->pages.free) - empty * per_page > used * per_page / 4;
}

/*
 * Evacuates up to @n sparse pages of a fragmented node. Returns whether it found any.
 *
 * Evacuation moves no object. It pays only while freed objects are being replaced, and
 * in a mass free it would just slow every call. So with an @n of 0 only a few pages are
 * evacuated, as probes: their frees come back here, and show when allocation resumes.
 */
bool sgipool_pages_evacuate(struct sgipool_node *node, unsigned int n)
{
	struct sgipool_pages *pages = &node->pages;
	struct list_head *sparse = &pages->lists[SGIPOOL_SPARSE];

	if (!n && READ_ONCE(pages->evacuating) <
		  (READ_ONCE(pages->count) - READ_ONCE(pages->empty)) / PROBE_SHARE)
		n = 2;
	if (!n || !sgipool_pages_are_fragmented(node) || sgipool_peek(sparse->next) == sparse)
		return false;

	scoped_guard(raw_spinlock_irqsave, &pages->lock) {
		for (; n && !list_empty(sparse); n--) {
			struct page *page = list_last_entry(sparse, struct page, lru);

			page_set_owner(page, &node->evacuator);
			list_move_tail(&page->lru, &pages->lists[SGIPOOL_EVACUATING]);
			WRITE_ONCE(pages->evacuating, pages->evacuating + 1);
		}
	}
	return true;
}

/* Takes a page from its owner, and leaves it with @bias. */
static void page_disown(struct sgipool_heap *heap, struct page *page, int bias)
{
	if (heap->layout.release)
		heap->layout.release(heap, page_address(page));
	page_ref_sub(page, __SGIPOOL_PAGE_BIAS - bias);
	set_page_private(page, 0);
	page_list_set(page, 0);
}

static void page_release(struct sgipool_heap *heap, struct page *page)
{
	sgipool_assert(page_list_get(page) >> LENGTH_SHIFT == heap->layout.per_page);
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
	struct list_head *link;
	LIST_HEAD(doomed);

	/* Do not chase pages that other CPUs keep emptying. */
	count = min(count, READ_ONCE(pages->empty));
	for (released = 0; now && released < count; released += now) {
		raw_spin_lock_irqsave(&pages->lock, flags);
		now = min3(count - released, pages->empty, RELEASE_AT_ONCE);
		link = &pages->lists[SGIPOOL_EMPTY];
		for (unsigned long i = 0; i < now; i++)
			link = link->prev;
		if (now)
			list_bulk_move_tail(&doomed, link, pages->lists[SGIPOOL_EMPTY].prev);
		WRITE_ONCE(pages->free, pages->free - now * node->heap->layout.per_page);
		pages_account(node, -now, -now);
		raw_spin_unlock_irqrestore(&pages->lock, flags);

		for (link = doomed.next; link != &doomed;) {
			struct page *page = list_entry(link, struct page, lru);

			link = link->next;
			page_release(node->heap, page);
		}
		INIT_LIST_HEAD(&doomed);
	}
	return released;
}

/*
 * The pages that a dying heap still has hold leaked objects, so they are never freed.
 * A smaller bias marks them, by which even a later sgipool.ko knows them as orphans.
 * They go on counting as unreclaimable slab.
 */
void sgipool_pages_abandon(struct sgipool_node *node)
{
	struct page *page, *next;

	for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
		list_for_each_entry_safe(page, next, &node->pages.lists[fill], lru) {
			list_del(&page->lru);
			page_disown(node->heap, page, SGIPOOL_ORPHAN_BIAS);
			if (node->heap->layout.reclaimable) {
				mod_node_page_state(page_pgdat(page), NR_SLAB_RECLAIMABLE_B,
						    -(long)PAGE_SIZE);
				mod_node_page_state(page_pgdat(page), NR_SLAB_UNRECLAIMABLE_B,
						    PAGE_SIZE);
			}
			cond_resched();
		}
	}
}
