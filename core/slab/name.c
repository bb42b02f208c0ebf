// SPDX-License-Identifier: GPL-2.0
/*
 * The identity of the kmem_caches that sgipool creates. They are never merged, so each has a
 * folder in /sys/kernel/slab and a row in /proc/slabinfo, and two of one name would clash there.
 */
#include <linux/kobject.h>

#include "slab.h"

/* The flag that keeps a new cache from being merged, or 0 if it would hide that from a tool. */
slab_flags_t sgipool_slab_no_merge(void)
{
	if (SGIPOOL_NO_MERGE_HIDES &&
	    (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK) || sgipool_slab_layout.all_tracked))
		return 0;
	return SGIPOOL_SLAB_NO_MERGE;
}

/* Whether no other cache can ever share @slab. Needs a known layout. */
bool sgipool_slab_is_unmerged(const struct kmem_cache *slab)
{
	return sgipool_slab_flags(slab) & (SGIPOOL_SLAB_NO_MERGE | SLAB_STORE_USER);
}

/* /sys/kernel/slab, for sysfs_put(), or NULL. */
static struct kernfs_node *name_folder(void)
{
	if (!IS_ENABLED(CONFIG_SYSFS))
		return NULL;
	return sysfs_get_dirent(kernel_kobj->sd, "slab");
}

/* Whether any code has an unmerged cache called @name. A merged one has only a link. */
static bool name_is_taken(struct kernfs_node *folder, const char *name)
{
	char *file __free(kfree) = kstrdup(name, GFP_KERNEL);
	struct kernfs_node *node;
	bool taken;

	if (!*name)
		return true;
	if (!folder || !file)
		return false;
	/* sysfs does the same to a name. */
	strreplace(file, '/', '!');
	node = sysfs_get_dirent(folder, file);
	taken = node && kernfs_type(node) == KERNFS_DIR;
	sysfs_put(node);
	return taken;
}

/* Counts up, but a thousand caches of one name need not each try all the numbers before theirs. */
static unsigned int name_next_number(unsigned int number)
{
	static atomic_t highest = ATOMIC_INIT(9);

	if (number < 9)
		return number + 1;
	return atomic_inc_return(&highest);
}

/* Returns @wanted, with "-2" or a higher number if that is taken, for kfree(). Or NULL. */
char *sgipool_slab_name(const char *wanted)
{
	struct kernfs_node *folder = name_folder();
	char *name = kstrdup(wanted, GFP_KERNEL);

	for (unsigned int number = 1; name && name_is_taken(folder, name);) {
		number = name_next_number(number);
		kfree(name);
		name = kasprintf(GFP_KERNEL, "%s-%u", wanted, number);
	}
	sysfs_put(folder);
	return name;
}
