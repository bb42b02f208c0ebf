// SPDX-License-Identifier: GPL-2.0

#include "ways.h"

DEFINE_SGIPOOL(victims, struct victim);

atomic_t victims_destructed;

void victim_dtor(struct victim *victim)
{
	atomic_inc(&victims_destructed);
}

void configure_victims(const struct sgipool_cache_args *args)
{
	victims.args = *args;
}

static void by_free(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_free(victim);
}

static void by_free_sized(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_free_sized(victim, sizeof(*victim));
}

static void by_free_rcu(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_free_rcu(victim, rcu);
}

static void by_cache_free(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_cache_free(cache, victim);
}

static void by_cache_free_bulk(struct sgipool_cache *cache, struct victim *victim)
{
	void *objs[] = { victim, NULL };

	sgipool_cache_free_bulk(cache, ARRAY_SIZE(objs), objs);
}

static void by_cache_free_rcu(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_cache_free_rcu(cache, victim, rcu);
}

static void by_obj_free(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_obj_free(victims, victim);
}

static void by_delete(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_delete(victims, victim);
}

static void by_delete_rcu(struct sgipool_cache *cache, struct victim *victim)
{
	sgipool_delete_rcu(victims, victim, rcu);
}

const struct way ways_to_free[] = {
	{ by_free, .front = true },
	{ by_free_sized, .front = true },
	{ by_free_rcu, .front = true },
	{ by_cache_free },
	{ by_cache_free_bulk },
	{ by_cache_free_rcu },
	{ by_obj_free },
	{ by_delete, .destructs = true },
	{ by_delete_rcu, .destructs = true },
	{}
};
