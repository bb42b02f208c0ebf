// SPDX-License-Identifier: GPL-2.0
/*
 * The client's commands for caches. Objects come from the current cache, or from the
 * front end if there is none. After "slub 1", new caches are the slab allocator's, so
 * the same commands put the same load on it.
 */
#include "client.h"

/* Every kernel has this flag, and merges no cache that has it. */
#define SLAB_UNMERGED	SLAB_NOLEAKTRACE

/* A cache that was set aside, with the objects that were live in it. */
struct parked {
	struct list_head link;
	struct cache cache;
	unsigned long count;
	void *objs[];
};

struct cache client;
unsigned long object_size = 64;
unsigned long use_slub;

static struct sgipool_cache_args args;
static unsigned long group, init_once;
static LIST_HEAD(parked_caches);

static struct cache *crowd;
static unsigned long crowd_size;

static void prepare_nothing(void *obj)
{
}

/* Slab caches cannot share a name, so each gains "#" and a number, as sgipool's do. */
static int cache_create(struct cache *cache, const char *name)
{
	static unsigned int serial;
	char unique[32];

	args.init_once = init_once ? prepare_nothing : NULL;
	if (use_slub) {
		snprintf(unique, sizeof(unique), "%s#%u", name, serial++);
		cache->slab = kmem_cache_create(unique, object_size, 0, SLAB_UNMERGED,
						args.init_once);
	} else {
		cache->pool = sgipool_cache_create(name, object_size, &args);
	}
	return cache->pool || cache->slab ? 0 : -ENOMEM;
}

static void cache_destroy(struct cache *cache)
{
	sgipool_cache_destroy(cache->pool);
	kmem_cache_destroy(cache->slab);
	*cache = (struct cache){};
}

/* The cache is named "client", or after "group 7", "group7". */
static int create(unsigned long unused)
{
	char name[32] = KBUILD_MODNAME;

	if (client.pool || client.slab || object_count)
		return -EBUSY;
	if (group)
		snprintf(name, sizeof(name), "group%lu", group);
	return cache_create(&client, name);
}

/* Drops the cache and the objects without telling their allocator. */
static int forget(unsigned long unused)
{
	client = (struct cache){};
	object_count = 0;
	return 0;
}

/* Objects that are still on the stack leak. */
static int destroy(unsigned long unused)
{
	if (!client.pool && !client.slab)
		return -ENOENT;
	cache_destroy(&client);
	return forget(0);
}

static int shrink(unsigned long unused)
{
	if (client.pool)
		sgipool_cache_shrink(client.pool);
	else if (client.slab)
		kmem_cache_shrink(client.slab);
	else
		return -ENOENT;
	return 0;
}

/* Sets the cache aside with its objects, so that another can be created. */
static int park(unsigned long unused)
{
	struct parked *parked;

	if (is_polling())
		return -EBUSY;
	parked = kvmalloc(struct_size(parked, objs, object_count), GFP_KERNEL);
	if (!parked)
		return -ENOMEM;
	parked->cache = client;
	parked->count = object_count;
	memcpy(parked->objs, objects, flex_array_size(parked, objs, object_count));
	list_add(&parked->link, &parked_caches);
	return forget(0);
}

/* Allocates and frees one object in each parked cache, so that no list counts as unused. */
int use_parked(unsigned long unused)
{
	struct parked *parked;
	void *obj;

	list_for_each_entry(parked, &parked_caches, link) {
		obj = cache_alloc(&parked->cache, GFP_NOWAIT | __GFP_NOWARN);
		if (obj)
			cache_free(&parked->cache, obj);
	}
	return 0;
}

/* Creates @n caches with distinct names, and leaves them unused. */
static int create_unused(unsigned long n)
{
	char name[32];
	int err = 0;

	if (crowd)
		return -EBUSY;
	crowd = kvcalloc(n, sizeof(*crowd), GFP_KERNEL);
	while (crowd && !err && crowd_size < n) {
		snprintf(name, sizeof(name), "unused%lu", crowd_size);
		err = cache_create(&crowd[crowd_size++], name);
	}
	return crowd ? err : -ENOMEM;
}

/* Creates @n caches that are all named "crowd", and uses each once. */
static int create_crowd(unsigned long n)
{
	if (crowd)
		return -EBUSY;
	crowd = kvcalloc(n, sizeof(*crowd), GFP_KERNEL);
	while (crowd && crowd_size < n) {
		struct cache *cache = &crowd[crowd_size++];

		if (cache_create(cache, "crowd"))
			return -ENOMEM;
		cache_free(cache, cache_alloc(cache, GFP_KERNEL));
	}
	return crowd ? 0 : -ENOMEM;
}

/* Destroys every cache but the current one. */
static int clear(unsigned long unused)
{
	struct parked *parked, *next;

	if (is_polling())
		return -EBUSY;
	list_for_each_entry_safe(parked, next, &parked_caches, link) {
		while (parked->count)
			cache_free(&parked->cache, parked->objs[--parked->count]);
		cache_destroy(&parked->cache);
		list_del(&parked->link);
		kvfree(parked);
	}
	while (crowd_size)
		cache_destroy(&crowd[--crowd_size]);
	kvfree(crowd);
	crowd = NULL;
	return 0;
}

const struct command cache_commands[] = {
	{ "size", .setting = &object_size },
	{ "reserve", .setting = &args.reserve },
	{ "limit", .setting = &args.limit },
	{ "init_once", .setting = &init_once },
	{ "slub", .setting = &use_slub },
	{ "group", .setting = &group },
	{ "create", create },
	{ "destroy", destroy },
	{ "forget", forget },
	{ "shrink", shrink },
	{ "park", park },
	{ "use_parked", use_parked },
	{ "unused", create_unused },
	{ "crowd", create_crowd },
	{ "clear", clear },
	{}
};

void caches_exit(void)
{
	cache_destroy(&client);
	clear(0);
}
