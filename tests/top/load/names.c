// SPDX-License-Identifier: GPL-2.0
/* Idle caches with awkward names and various sizes, each of which has shrunk from its peak. */
#include "sgipool.h"

#define MOST	600

static const struct {
	const char *name;
	size_t size;
} kinds[] = {
	{ "quote\"} 1", 24 },
	{ "a b", 44 },
	{ "a\\040b", 104 },
	{ "line\n\033[2J", 200 },
	{ "\xff", 700 },
	{ "\xfe", 1500 },
	{ "twin", 64 },
	{ "twin", 64 },
	{ "twin#2", 64 },
	{ "123", 8 },
	{ "-", 16 },
	{ "large", 5000 },
};

static struct sgipool_cache *caches[ARRAY_SIZE(kinds)];
static void *objects[ARRAY_SIZE(kinds)][MOST], *buffers[MOST];

static void names_exit(void)
{
	int i, j;

	for (i = 0; i < ARRAY_SIZE(kinds) && caches[i]; i++) {
		for (j = 0; j < MOST; j++)
			sgipool_cache_free(caches[i], objects[i][j]);
		sgipool_cache_destroy(caches[i]);
	}
	for (j = 0; j < MOST; j++)
		sgipool_free(buffers[j]);
}

static int __init names_init(void)
{
	int i, j;

	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		caches[i] = sgipool_cache_create(kinds[i].name, kinds[i].size, NULL);
		if (!caches[i]) {
			names_exit();
			return -ENOMEM;
		}
		for (j = 0; j < MOST; j++)
			objects[i][j] = sgipool_cache_alloc(caches[i], GFP_KERNEL);
		/* Cache number i keeps 10 + i objects. */
		for (j = 10 + i; j < MOST; j++) {
			sgipool_cache_free(caches[i], objects[i][j]);
			objects[i][j] = NULL;
		}
		sgipool_cache_shrink(caches[i]);
	}
	for (j = 0; j < MOST; j++)
		buffers[j] = sgipool_alloc(40, GFP_KERNEL);
	return 0;
}

module_init(names_init);
module_exit(names_exit);
MODULE_DESCRIPTION("Caches for the tests of sgipool-top's exports");
MODULE_LICENSE("GPL");
