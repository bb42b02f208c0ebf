// SPDX-License-Identifier: GPL-2.0
/*
 * The identity of the kmem_caches that sgipool creates. They are never merged, so each has a
 * folder in /sys/kernel/slab and a row in /proc/slabinfo, and two of one name would clash there.
 */
#include <linux/kobject.h>

#include "slab.h"

/*
 * The names of the caches that are being created. A mutex around each creation would not do: its
 * holder may wait for the hotplug lock, while a hotplug callback waits for the mutex.
 */
static LIST_HEAD(claims);
static DEFINE_SPINLOCK(claims_lock);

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

/* Takes @name for a cache that is about to be created, unless another has it or has taken it. */
static bool name_claim(struct kernfs_node *folder, struct sgipool_slab_name *name)
{
	struct sgipool_slab_name *other;

	scoped_guard(spinlock, &claims_lock) {
		list_for_each_entry(other, &claims, link)
			if (!strcmp(other->text, name->text))
				return false;
		list_add(&name->link, &claims);
	}
	/* In this order, since an earlier claim ends only after its cache has its folder. */
	if (!name_is_taken(folder, name->text))
		return true;
	scoped_guard(spinlock, &claims_lock)
		list_del(&name->link);
	return false;
}

/*
 * Returns @wanted, with "-2" or a higher number if that is taken, or NULL. Nobody else gets that
 * name until sgipool_slab_name_put(), so create the cache first.
 */
struct sgipool_slab_name *sgipool_slab_name_get(const char *wanted)
{
	size_t size = strlen(wanted) + sizeof("-4294967295");
	struct sgipool_slab_name *name = kmalloc(struct_size(name, text, size), GFP_KERNEL);
	struct kernfs_node *folder;
	unsigned int number = 1;

	if (!name)
		return NULL;
	folder = name_folder();
	strscpy(name->text, wanted, size);
	while (!name_claim(folder, name)) {
		number = name_next_number(number);
		snprintf(name->text, size, "%s-%u", wanted, number);
	}
	sysfs_put(folder);
	return name;
}

void sgipool_slab_name_put(struct sgipool_slab_name *name)
{
	if (!name)
		return;
	scoped_guard(spinlock, &claims_lock)
		list_del(&name->link);
	kfree(name);
}
