// SPDX-License-Identifier: GPL-2.0
/*
 * Names for the kmem_caches that sgipool creates. Those are never merged, so each has a folder
 * in /sys/kernel/slab and a row in /proc/slabinfo, and two of one name would clash there.
 */
#include <linux/kobject.h>

#include "slab.h"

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
	struct kernfs_node *folder = sysfs_get_dirent(kernel_kobj->sd, "slab");
	char *name = kstrdup(wanted, GFP_KERNEL);

	for (unsigned int number = 1; name && name_is_taken(folder, name);) {
		number = name_next_number(number);
		kfree(name);
		name = kasprintf(GFP_KERNEL, "%s-%u", wanted, number);
	}
	sysfs_put(folder);
	return name;
}
