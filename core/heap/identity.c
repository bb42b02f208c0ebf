// SPDX-License-Identifier: GPL-2.0
/*
 * Finding out what an address is. It may be stale, so its page may be joining or leaving a heap,
 * and that heap may be dying. Whoever looks beyond the page's marks begins an inspection first.
 * A page or a heap that is found during one stays in existence until it ends.
 */
#include <linux/uaccess.h>

#include "identity.h"

static atomic_t inspections;

void __sgipool_identity(void)
{
}
EXPORT_SYMBOL_GPL(__sgipool_identity);

/* For any context. */
void sgipool_inspection_begin(void)
	__acquires(RCU)
{
	rcu_read_lock();
	atomic_inc(&inspections);
	/* Pairs with smp_mb() in sgipool_is_inspecting(): it sees us, or we see no mark. */
	smp_mb__after_atomic();
}

void sgipool_inspection_end(void)
	__releases(RCU)
{
	/* Pairs with the acquire in sgipool_is_inspecting(): our reads come before its free. */
	atomic_dec_return_release(&inspections);
	rcu_read_unlock();
}

/* Call after unmarking pages. If it is true, they and their heap need an RCU grace period. */
bool sgipool_is_inspecting(void)
{
	smp_mb(); /* see sgipool_inspection_begin() */
	return atomic_read_acquire(&inspections); /* see sgipool_inspection_end() */
}

/* Whether an allocation is in an orphan, or in any copy's pool page. */
bool sgipool_is_marked(const void *p)
{
	unsigned int mark;

	if (!__sgipool_may_be_pooled(p) && (ZERO_OR_NULL_PTR(p) || !virt_addr_valid(p)))
		return false;
	mark = sgipool_page_mark(virt_to_page(p));
	return mark == SGIPOOL_POOL_MARK || mark == SGIPOOL_ORPHAN_MARK;
}

/* The page had a pool's mark a moment ago, but its next user may have it by now. */
static struct sgipool_place locate_in_pool(const struct page *page)
{
	struct sgipool_place place = { SGIPOOL_IN_NOTHING };
	unsigned long word;

	/* Pairs with smp_wmb() in block_mark(): the owner and the block's order are set. */
	smp_rmb();
	word = data_race(READ_ONCE(page->private)); /* checked below */
	place.owner = __sgipool_owner(word);
	if (get_kernel_nofault(place.identity, &place.owner->identity))
		return place;
	/* Pairs with smp_wmb() in block_unmark(): if the word is no owner, the mark is gone. */
	smp_rmb();
	if (sgipool_page_mark(page) != SGIPOOL_POOL_MARK)
		return place;
	if (place.identity == __sgipool_identity)
		place.memory = SGIPOOL_IN_POOL;
	else
		place.memory = SGIPOOL_IN_OTHER_COPY;
	return place;
}

/* For any address at all. */
struct sgipool_place sgipool_locate(const void *p)
{
	struct page *page;

	if (ZERO_OR_NULL_PTR(p) || !virt_addr_valid(p))
		return (struct sgipool_place){ SGIPOOL_IN_NOTHING };
	page = virt_to_page(p);
	if (sgipool_page_mark(page) == SGIPOOL_POOL_MARK)
		return locate_in_pool(page);
	if (sgipool_page_mark(page) == SGIPOOL_ORPHAN_MARK)
		return (struct sgipool_place){ SGIPOOL_IN_ORPHAN };
	if (PageSlab(compound_head(page)))
		return (struct sgipool_place){ SGIPOOL_IN_SLAB };
	/* A large kmalloc() is a compound page too. A block that has no mark keeps its bias. */
	if (PageHead(page) && !offset_in_page(p) && page_ref_count(page) >= 0)
		return (struct sgipool_place){ SGIPOOL_IN_SLAB };
	return (struct sgipool_place){ SGIPOOL_IN_NOTHING };
}
