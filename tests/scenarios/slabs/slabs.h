/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SGIPOOL_SCENARIO_SLABS_H
#define _SGIPOOL_SCENARIO_SLABS_H

#include "tests/slab_calls.h"

#define MAX_OBJECTS	400000

/* A verb returns its answer, which is not negative, or an errno. */
struct verb {
	const char *name;
	long (*run)(unsigned long number);
};

/* Each list ends with an entry that has no name. */
extern const struct verb object_verbs[], meeting_verbs[], context_verbs[], hardening_verbs[];

/* The calls of the module under test. Other code is always plain_calls. */
extern const struct slab_calls *side;

/* native_calls.c: the properties of the next cache of sgipool's own. */
extern struct sgipool_cache_args native_args;

/* objects.c */
extern struct kmem_cache *cache;
extern unsigned int object_size;
extern void **objs;
extern unsigned long live;
void objects_exit(void);

#endif /* _SGIPOOL_SCENARIO_SLABS_H */
