// SPDX-License-Identifier: GPL-2.0
/* Each file in debugfs reads an object of a cache with a usercopy window, with no check. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

struct item {
	char before[16];
	char window[16];
	char after[32];
};

static struct kind {
	const char *name;
	slab_flags_t flags;
	gfp_t gfp;
	struct kmem_cache *cache;
	void *obj;
} kinds[] = {
	{ "plain" },
	{ "typesafe", .flags = SLAB_TYPESAFE_BY_RCU },
	{ "charged", .gfp = __GFP_ACCOUNT },
	{ "dma", .gfp = __GFP_DMA },
};

static struct dentry *folder;

static ssize_t window_read(struct file *file, char __user *to, size_t size, loff_t *at)
{
	return simple_read_from_buffer(to, size, at, file->private_data, sizeof(struct item));
}

static const struct file_operations window_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = window_read,
	.llseek = default_llseek,
};

static int __init window_init(void)
{
	folder = debugfs_create_dir("window", NULL);
	for (struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		kind->cache = KMEM_CACHE_USERCOPY(item, kind->flags | SLAB_PANIC, window);
		kind->obj = kmem_cache_zalloc(kind->cache, kind->gfp | GFP_KERNEL | __GFP_NOFAIL);
		/* Otherwise a reader that was ended would keep the file for ever. */
		debugfs_create_file_unsafe(kind->name, 0400, folder, kind->obj, &window_fops);
	}
	return 0;
}
module_init(window_init);

static void __exit window_exit(void)
{
	debugfs_remove(folder);
	for (struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		kmem_cache_free(kind->cache, kind->obj);
		kmem_cache_destroy(kind->cache);
	}
}
module_exit(window_exit);

MODULE_DESCRIPTION("Usercopy windows through sgipool's drop-in header");
MODULE_LICENSE("GPL");
