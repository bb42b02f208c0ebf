// SPDX-License-Identifier: GPL-2.0
/*
 * What sgipool must know of two structures that a module cannot see: which cache a slab
 * belongs to, and a cache's flags, object pitch and reference count.
 *
 * Nothing is assumed from the kernel's version. At load we create three caches that differ
 * in each of these, and look for the one place where all three show what we asked for.
 */
#include <linux/kfence.h>

#include "slab.h"

#define NR_PROBES	3

/* The members that we look for lie within this many bytes of the start of a kmem_cache. */
#define SEARCHED	256

/* Flags that a cache has only if its creator asked for them. */
#define ASKED_FLAGS	(SLAB_HWCACHE_ALIGN | SLAB_CACHE_DMA | SLAB_CACHE_DMA32 | SLAB_PANIC | \
			 SLAB_TYPESAFE_BY_RCU | SLAB_RECLAIM_ACCOUNT | SLAB_ACCOUNT | \
			 SLAB_KMALLOC | SLAB_NO_USER_FLAGS)

struct probe {
	unsigned int size;
	slab_flags_t flags;
	struct kmem_cache *slab;
	void *obj;
};

typedef bool probe_test(const struct probe *probe, unsigned int offset);

struct sgipool_slab_layout sgipool_slab_layout __read_mostly;

static u32 *layout_word(const struct kmem_cache *slab, unsigned int offset)
{
	return (void *)slab + offset;
}

/* The next four need a layout that is known. */
slab_flags_t sgipool_slab_flags(const struct kmem_cache *slab)
{
	return (__force slab_flags_t)*layout_word(slab, sgipool_slab_layout.flags);
}

unsigned int sgipool_slab_pitch(const struct kmem_cache *slab)
{
	return *layout_word(slab, sgipool_slab_layout.pitch);
}

/* kmem_cache_destroy() takes one off the count, and destroys the cache only at 0. */
int sgipool_slab_references(const struct kmem_cache *slab)
{
	return sgipool_peek(*layout_word(slab, sgipool_slab_layout.refcount));
}

/* Only for a cache that cannot be merged, and that nobody else may destroy meanwhile. */
void sgipool_slab_set_references(struct kmem_cache *slab, int count)
{
	WRITE_ONCE(*layout_word(slab, sgipool_slab_layout.refcount), count);
}

/* A constructor keeps a probe from being merged, and is easy to find. */
static void probe_ctor(void *obj)
{
}

/* The searches also read members that the slab allocator may be changing. */
static u32 probe_word(const struct probe *probe, unsigned int offset)
{
	return sgipool_peek(*layout_word(probe->slab, offset));
}

static void *probe_pointer(const void *base, unsigned int offset)
{
	if (!IS_ALIGNED(offset, sizeof(void *)))
		return NULL;
	return sgipool_peek(*(void **)(base + offset));
}

static bool probe_has_cache(const struct probe *probe, unsigned int offset)
{
	return offset < sizeof(struct page) &&
	       probe_pointer(virt_to_head_page(probe->obj), offset) == probe->slab;
}

static bool probe_has_flags(const struct probe *probe, unsigned int offset)
{
	return ((__force slab_flags_t)probe_word(probe, offset) & ASKED_FLAGS) == probe->flags;
}

/* The pitch comes just before the size that was asked for. Debugging adds less than 1 KiB. */
static bool probe_has_pitch(const struct probe *probe, unsigned int offset)
{
	u32 pitch = probe_word(probe, offset);

	return probe_word(probe, offset + sizeof(u32)) == probe->size && pitch > probe->size &&
	       pitch < probe->size + SZ_1K && IS_ALIGNED(pitch, sizeof(void *));
}

/* The count comes just before the constructor, with or without padding. */
static bool probe_has_refcount(const struct probe *probe, unsigned int offset)
{
	unsigned int next = ALIGN(offset + sizeof(u32), sizeof(void *));

	return probe_word(probe, offset) == 1 && probe_pointer(probe->slab, next) == probe_ctor;
}

/* Finds the offset at which all the probes pass @test. Returns false unless there is just one. */
static bool layout_find(const struct probe *probes, probe_test *test, unsigned int *found)
{
	unsigned int end = min_t(size_t, SEARCHED, ksize(probes->slab) - 2 * sizeof(void *));
	unsigned int matches = 0;

	for (unsigned int offset = 0; offset < end; offset += sizeof(u32)) {
		int passed = 0;

		while (passed < NR_PROBES && test(&probes[passed], offset))
			passed++;
		if (passed == NR_PROBES) {
			*found = offset;
			matches++;
		}
	}
	return matches == 1;
}

/*
 * Only kmem_cache_destroy() can prove that a word is the count. If it is not, the cache is
 * gone, and we read the word once more from freed slab memory, which stays mapped.
 */
static bool layout_try_refcount(struct probe *probe, unsigned int offset)
{
	kmem_cache_free(probe->slab, probe->obj);
	probe->obj = NULL;
	*layout_word(probe->slab, offset) = 2;
	kmem_cache_destroy(probe->slab);
	if (probe_word(probe, offset) == 1)
		return true;
	probe->slab = NULL;
	return false;
}

/* KFENCE's first object lies after two guard pages. Without a pool there is nothing to check. */
static bool layout_kfence_is_marked(void)
{
	char *pool = sgipool_kfence_pool();

	return !SGIPOOL_KFENCE_HAS_EXTENSIONS || !pool ||
	       sgipool_slab_extensions(virt_to_page(pool + 2 * PAGE_SIZE));
}

static void layout_search(struct probe *probes)
{
	struct sgipool_slab_layout layout = { .known = true };

	if (!IS_ENABLED(CONFIG_SLUB) || !layout_kfence_is_marked() ||
	    !layout_find(probes, probe_has_cache, &layout.cache) ||
	    !layout_find(probes, probe_has_flags, &layout.flags) ||
	    !layout_find(probes, probe_has_pitch, &layout.pitch) ||
	    !layout_find(probes, probe_has_refcount, &layout.refcount) ||
	    !layout_try_refcount(&probes[0], layout.refcount)) {
		pr_warn("sgipool: the slab allocator's structures are not as expected, so every call for slab memory is passed on\n");
		return;
	}
	sgipool_slab_layout = layout;
	sgipool_slab_layout.all_tracked = sgipool_slab_flags(probes[0].slab) & SLAB_STORE_USER;
}

static bool probe_create(struct probe *probe, int number)
{
	char name[sizeof(SGIPOOL_COPY ":probe0")];

	snprintf(name, sizeof(name), SGIPOOL_COPY ":probe%c", '0' + number);
	probe->slab = kmem_cache_create(name, probe->size, 0, probe->flags, probe_ctor);
	if (probe->slab)
		probe->obj = kmem_cache_alloc(probe->slab, GFP_KERNEL);
	return probe->obj;
}

/* Fills in sgipool_slab_layout, or logs that it stays unknown. Fails only for lack of memory. */
int sgipool_layout_probe(void)
{
	struct probe probes[NR_PROBES] = {
		{ .size = 43, .flags = SLAB_HWCACHE_ALIGN },
		{ .size = 331, .flags = SLAB_RECLAIM_ACCOUNT | SLAB_ACCOUNT },
		{ .size = 1237, .flags = SLAB_HWCACHE_ALIGN | SLAB_CACHE_DMA32 },
	};
	int created = 0;

	while (created < NR_PROBES && probe_create(&probes[created], created))
		created++;
	if (created == NR_PROBES)
		layout_search(probes);

	for (int i = 0; i < NR_PROBES; i++) {
		if (probes[i].obj)
			kmem_cache_free(probes[i].slab, probes[i].obj);
		kmem_cache_destroy(probes[i].slab);
	}
	if (created < NR_PROBES)
		return -ENOMEM;
	return 0;
}
