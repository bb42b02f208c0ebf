// SPDX-License-Identifier: GPL-2.0
/*
 * The racks of kmalloc()'s ordinary caches, and with them the layer's start and stop. Where
 * the kernel spreads its callers over several partitions, each has its own racks.
 */
#include "slab.h"

/* From a size, in grains less one, to its place in a partition. */
u8 sgipool_kmalloc_index[SGIPOOL_MAX_KEPT_SIZE / __SGIPOOL_GRAIN] __read_mostly;

/* NULL for a cache whose objects must not be kept. */
struct sgipool_rack *sgipool_kmalloc_racks[SGIPOOL_PARTITIONS][KMALLOC_SHIFT_HIGH + 1]
	__read_mostly;

/* Which of its caches kmalloc() uses depends on the machine's DMA alignment, so we ask it. */
static unsigned int kmalloc_index_of(size_t size)
{
	for (unsigned int index = 1; index <= KMALLOC_SHIFT_HIGH; index++) {
		struct kmem_cache *slab = kmalloc_caches[KMALLOC_NORMAL][index];

		if (slab && kmem_cache_size(slab) == kmalloc_size_roundup(size))
			return index;
	}
	return 0;
}

static int kmalloc_add_rack(unsigned int partition, unsigned int index)
{
	struct kmem_cache *slab = kmalloc_caches[KMALLOC_NORMAL + partition][index];
	struct sgipool_rack **rack = &sgipool_kmalloc_racks[partition][index];
	struct sgipool_rack_args args = {};

	if (*rack || !slab || !sgipool_slab_may_be_kept(slab))
		return 0;
	if (partition)
		args.name = kasprintf(GFP_KERNEL, "kmalloc:%u/%u", kmem_cache_size(slab),
				      partition);
	else
		args.name = kasprintf(GFP_KERNEL, "kmalloc:%u", kmem_cache_size(slab));
	if (args.name)
		*rack = sgipool_rack_create(slab, &args);
	if (*rack)
		return 0;
	kfree(args.name);
	return -ENOMEM;
}

static int kmalloc_add_racks(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(sgipool_kmalloc_index); i++) {
		sgipool_kmalloc_index[i] = kmalloc_index_of((i + 1) * __SGIPOOL_GRAIN);
		for (unsigned int partition = 0; partition < SGIPOOL_PARTITIONS; partition++)
			if (kmalloc_add_rack(partition, sgipool_kmalloc_index[i]))
				return -ENOMEM;
	}
	return 0;
}

/* With @bypass, no magazine keeps anything. */
int sgipool_slab_start(bool bypass)
{
	if (sgipool_layout_probe())
		return -ENOMEM;
	sgipool_watchers_start(bypass);
	if (sgipool_rack_depots_start())
		return -ENOMEM;
	if (!sgipool_magazines)
		return 0;
	return kmalloc_add_racks();
}

void sgipool_slab_stop(void)
{
	for (unsigned int partition = 0; partition < SGIPOOL_PARTITIONS; partition++) {
		for (unsigned int index = 0; index <= KMALLOC_SHIFT_HIGH; index++) {
			struct sgipool_rack *rack = sgipool_kmalloc_racks[partition][index];
			const char *name;

			if (!rack)
				continue;
			name = rack->name;
			sgipool_kmalloc_racks[partition][index] = NULL;
			sgipool_rack_destroy(rack);
			kfree(name);
		}
	}
	sgipool_rack_depots_stop();
}
