/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How copies of sgipool tell whose a page is. They may be of any versions, so no later
 * version may change what this file says. tests/embed/stranger.c holds them to that.
 *
 *	page->_refcount		its top byte is SGIPOOL_POOL_MARK: a pool page of some copy
 *				else above SGIPOOL_ORPHAN_MARK: an orphan, which is nobody's
 *	page->private		in a pool page, 1 more than the address of its owner
 *	the owner's first word	its copy's identity: an address in that module's code
 *
 * The identity is only compared and printed. Of another copy's owner, nothing else is read.
 *
 * The first release has no identity, and its pages have counts above 0x10000000. It and a
 * later copy take each other's pages for orphans, and leave them alone.
 */
#ifndef _SGIPOOL_IDENTITY_H
#define _SGIPOOL_IDENTITY_H

#include "../../include/fast.h"

#define SGIPOOL_POOL_MARK	0x0d
#define SGIPOOL_ORPHAN_MARK	0x04000000

/* The bias of a page whose heap was destroyed with live objects in it. */
#define SGIPOOL_ORPHAN_BIAS	0x08000000

/* The bias is in the middle of the marked counts, so that no get or put can unmark a page. */
static_assert(__SGIPOOL_PAGE_BIAS == (SGIPOOL_POOL_MARK << 24) + (1 << 23) &&
	      __SGIPOOL_OPEN == 1 && offsetof(struct __sgipool_owner, identity) == 0,
	      "other copies of sgipool rely on these");

/* Never called. It is a function so that a report can name its module on any kernel. */
void sgipool_identity(void);

/* Whether @page is an orphan, or a pool page of any copy. */
static __always_inline bool sgipool_page_is_biased(const struct page *page)
{
	return page_ref_count(page) > SGIPOOL_ORPHAN_MARK;
}

/* Whether it is a pool page of any copy. page_ref_count() would cost an instruction. */
static __always_inline bool sgipool_page_is_marked(const struct page *page)
{
	return (u32)data_race(page->_refcount.counter) >> 24 == SGIPOOL_POOL_MARK; /* constant */
}

/* For a marked page. */
static __always_inline const void *sgipool_page_identity(const struct page *page)
{
	/* Evacuation changes the owner, but to another of the same copy. */
	return __sgipool_owner(data_race(page_private(page)))->identity;
}

/* Whether @page is a pool page of this copy. Only then may its owner be followed. */
static __always_inline bool sgipool_is_pool_page(const struct page *page)
{
	return sgipool_page_is_marked(page) &&
	       likely(sgipool_page_identity(page) == sgipool_identity);
}

#endif /* _SGIPOOL_IDENTITY_H */
