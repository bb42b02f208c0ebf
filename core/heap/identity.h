/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How copies of sgipool tell whose a page or a cache is. They may be of any versions, so no later
 * version may change what this comment says. tests/embed/stranger.c holds them to that.
 *
 *	page->page_type		SGIPOOL_POOL_MARK: a pool page of some copy
 *				SGIPOOL_ORPHAN_MARK: an orphan, which is nobody's
 *	page->private		in a pool page, 1 more than the address of its owner
 *	the owner's first word	its copy's identity: an address in that module's code
 *	a cache's first word	the same
 *
 * The identity is only compared and printed. Of another copy's structures, nothing else is read.
 */
#ifndef _SGIPOOL_IDENTITY_H
#define _SGIPOOL_IDENTITY_H

#include "../../include/fast.h"

#define SGIPOOL_POOL_MARK	SGIPOOL_PAGE_TYPE(5)
#define SGIPOOL_ORPHAN_MARK	SGIPOOL_PAGE_TYPE(6)

static_assert(__SGIPOOL_OPEN == 1 && offsetof(struct __sgipool_owner, identity) == 0 &&
	      offsetof(struct __sgipool_entry, identity) == 0,
	      "other copies of sgipool rely on these");

enum sgipool_memory {
	SGIPOOL_IN_POOL,
	SGIPOOL_IN_SLAB,
	SGIPOOL_IN_OTHER_COPY,
	SGIPOOL_IN_ORPHAN,
	SGIPOOL_IN_NOTHING,
};

/* What an address lay in at one moment. */
struct sgipool_place {
	enum sgipool_memory memory;
	struct __sgipool_owner *owner;	/* these two: only for a pool page of some copy */
	const void *identity;
};

static __always_inline unsigned int sgipool_page_mark(const struct page *page)
{
	return data_race(page->page_type); /* in a page of the kernel's, it may be a map count */
}

/* Whether @page is a pool page of this copy. It must not be joining or leaving a heap. */
static __always_inline bool sgipool_is_pool_page(const struct page *page)
{
	if (sgipool_page_mark(page) != SGIPOOL_POOL_MARK)
		return false;
	/* Evacuation changes the owner, but to another of the same copy. */
	return likely(__sgipool_owner(data_race(page->private))->identity == __sgipool_identity);
}

/* identity.c */
bool sgipool_is_marked(const void *p);
struct sgipool_place sgipool_locate(const void *p);
void sgipool_inspection_begin(void);
void sgipool_inspection_end(void);
bool sgipool_is_inspecting(void);

DEFINE_LOCK_GUARD_0(sgipool_inspection, sgipool_inspection_begin(), sgipool_inspection_end())

/* Which allocator any address belongs to. */
static inline enum sgipool_memory sgipool_identify(const void *p)
{
	return sgipool_locate(p).memory;
}

#endif /* _SGIPOOL_IDENTITY_H */
