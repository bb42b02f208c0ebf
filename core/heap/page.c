// SPDX-License-Identifier: GPL-2.0
/*
 * The bottom tier: pages, each with one owner and its own free list.
 *
 * Objects fill the whole page, so what we know about it lives in struct page:
 *
 *	private		its owner, one of the two in a struct sgipool_node
 *	lru		its place on the owner's list for how full it is
 *	index		a union page_list
 *	_refcount	raised by __SGIPOOL_PAGE_BIAS
 *
 * A CPU hands out next what was freed last, so a page with one live object can stay
 * in use for ever. To compact such pages, we evacuate them: they get the node's second
 * owner, which is in no gate. Their frees then miss the inline path and come back
 * here, until the page is empty or a refill needs it.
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

/* These bound the work of one call. */
#define TAKE_PAGES	48
#define EVACUATE_PAGES	12U

/* What counts against SGIPOOL_SORT_BUDGET, beside 1 for each object. */
#define COST_OF_PAGE	4
#define COST_OF_MOVE	2
#define COST_OF_RELEASE	6

/* A node with fewer pages is not worth compacting. */
#define COMPACT_FROM	32

/* While nothing is allocated, only one page in this many is evacuated. */
#define PROBE_SHARE	32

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

/* A snapshot, which needs no lock. Unlike other batches, it has no end mark. */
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
static __always_inline void page_refile(struct sgipool_node *node, struct page *page,
					unsigned int free)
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

static void pages_take_inbox(struct sgipool_node *node, unsigned int want,
			     struct sgipool_batch *batch)
{
	struct sgipool_pages *pages = &node->pages;
	void *tail = pages->inbox;

	want = min_t(unsigned long, want, pages->inbox_length);
	for (unsigned int i = 1; i < want; i++)
		tail = sgipool_next(node->heap, tail);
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
		unsigned int length = page_list_get(page).length;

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
		if (node->pages.inbox_length)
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

	page_list_set(page, (union page_list){ { 0, position_of(last), layout.per_page } });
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
 * Moves objects from the front of the list at *@head to their pages until @budget is
 * spent, and returns how many. With a @head of NULL, it takes them from the inbox.
 */
unsigned int sgipool_pages_sort(struct sgipool_node *node, void **head, int budget)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	const unsigned int per_page = layout->per_page, offset = layout->link_offset;
	const unsigned long secret = node->heap->secret;
	struct sgipool_pages *pages = &node->pages;
	unsigned int count = 0, emptied = 0;
	unsigned long flags;
	void *obj;

	raw_spin_lock_irqsave(&pages->lock, flags);
	for (obj = head ? *head : pages->inbox; !__sgipool_is_end(obj) && (int)count < budget;) {
		struct page *page = __sgipool_page(obj);
		union page_list list = page_list_get(page);
		unsigned int was = list.length, length = was;
		void *first = obj, *last;

		sgipool_assert(sgipool_node_of(obj) == node);
		/* Neighbours from one page move together. The lowest bit tells the end mark. */
		do {
			last = obj;
			obj = (void *)(__sgipool_link(last, offset)->link ^ secret);
			length++;
			count++;
		} while (!(((unsigned long)obj ^ (unsigned long)last) & (PAGE_MASK | 1)) &&
			 (int)count < budget);
		__sgipool_link(last, offset)->link =
			(unsigned long)at_position(last, list.head) ^ secret;
		list.head = position_of(first);
		list.length = length;
		if (unlikely(!was))
			list.tail = position_of(last);
		page_list_set(page, list);

		budget -= COST_OF_PAGE;
		if (likely(was >= per_page / 2 ? length != per_page : was && length < per_page / 2))
			continue;
		page_refile(node, page, length);
		budget -= COST_OF_MOVE + (length == per_page ? COST_OF_RELEASE : 0);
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

/*
 * Evacuates some sparse pages, if over a quarter of the objects on the pages in use are
 * free. Returns whether it did. @allocs is how many the caller allocated since it last asked.
 *
 * Evacuation moves no object. It pays only while freed objects are being replaced, and
 * in a mass free it would just slow every call. So without @allocs only a few pages are
 * evacuated, as probes: their frees come back here, and show when allocation resumes.
 */
bool sgipool_pages_evacuate(struct sgipool_node *node, unsigned int allocs)
{
	struct sgipool_pages *pages = &node->pages;
	struct list_head *sparse = &pages->lists[SGIPOOL_SPARSE];
	long per_page = node->heap->layout.per_page, empty = READ_ONCE(pages->empty);
	long used = READ_ONCE(pages->count) - empty;
	long holes = READ_ONCE(pages->free) - empty * per_page;
	unsigned int n = min(allocs, EVACUATE_PAGES);

	if (!n && READ_ONCE(pages->evacuating) < used / PROBE_SHARE)
		n = 2;
	if (!n || used < COMPACT_FROM || holes <= used * per_page / 4 ||
	    sgipool_peek(sparse->next) == sparse)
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
		WRITE_ONCE(pages->free, pages->free - now * node->heap->layout.per_page);
		pages_account(node, -now, -now);
		raw_spin_unlock_irqrestore(&pages->lock, flags);

		list_for_each_entry_safe(page, next, &doomed, lru)
			page_release(node->heap, page);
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
