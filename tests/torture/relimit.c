// SPDX-License-Identifier: GPL-2.0
/*
 * Limits that change. Threads use a few caches in every way, while another imposes, moves and
 * lifts their limits. Each cache gets its last limit while it is still busy. Once all is quiet,
 * the room under it must be exact: a single call that was counted wrongly would show.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "torture.h"

#define NAME		"torture-relimit"
#define CACHES		3
#define CLIENTS		3
#define BULK		8
/* What a thread may hold of a cache. With KASAN, slab memory takes milliseconds. */
#define SHARE		(IS_ENABLED(CONFIG_KASAN) ? 16 : 600)
#define LAST_LIMIT	(CLIENTS * SHARE + BULK)

struct token {
	struct rcu_head rcu;
};

struct hoard {
	unsigned int count;
	void *objs[SHARE];
};

struct client {
	struct task_struct *thread;
	struct rnd_state dice;
	struct hoard hoards[CACHES];
};

static struct sgipool_cache *caches[CACHES];
static struct client clients[CLIENTS];
static struct task_struct *changer;
static struct rnd_state changer_dice;

/* Only a thread that holds nothing waits, so those that it waits for keep moving. */
static bool may_wait(struct client *client)
{
	for (int i = 0; i < CACHES; i++)
		if (client->hoards[i].count)
			return false;
	return true;
}

static bool take(struct client *client, struct sgipool_cache *cache, struct hoard *hoard, u32 way)
{
	gfp_t gfp = GFP_KERNEL | (may_wait(client) ? __GFP_NOFAIL : __GFP_NOWARN);
	unsigned int n = way == 0 ? min_t(unsigned int, BULK, SHARE - hoard->count) : 1;
	void **slot = hoard->objs + hoard->count;

	if (way == 0)
		n *= sgipool_cache_alloc_bulk(cache, gfp, n, slot);
	else if (way == 1)
		*slot = sgipool_cache_alloc_node(cache, gfp, roll(&client->dice, nr_node_ids));
	else if (way == 2)
		*slot = sgipool_cache_alloc(cache, gfp | __GFP_ACCOUNT);
	else
		*slot = sgipool_cache_alloc(cache, GFP_KERNEL | __GFP_NOWARN);
	if (!n || !*slot)
		return false;
	hoard->count += n;
	return hoard->count < SHARE;
}

static bool give_back(struct sgipool_cache *cache, struct hoard *hoard, u32 way)
{
	unsigned int n = way == 0 ? min_t(unsigned int, BULK, hoard->count) : 1;
	void **slot = hoard->objs + (hoard->count -= n);

	if (way == 0)
		sgipool_cache_free_bulk(cache, n, slot);
	else if (way == 1 && hoard->count % 16 == 0)
		sgipool_cache_free_rcu(cache, (struct token *)*slot, rcu);
	else
		sgipool_cache_free(cache, *slot);
	return hoard->count;
}

static int use(void *data)
{
	struct client *client = data;

	while (!kthread_should_stop()) {
		u32 i = roll(&client->dice, CACHES), way = roll(&client->dice, 5);
		u32 calls = 1 + roll(&client->dice, SHARE);
		struct hoard *hoard = &client->hoards[i];

		if (hoard->count < SHARE && (!hoard->count || one_in(&client->dice, 2)))
			while (take(client, caches[i], hoard, way) && --calls)
				;
		else
			while (give_back(caches[i], hoard, way) && --calls)
				;
		if (one_in(&client->dice, 8))
			fsleep(100);
		cond_resched();
	}
	return 0;
}

static void set_limit(struct sgipool_cache *cache, unsigned long limit)
{
	if (sgipool_cache_set_limit(cache, limit))
		complain(NAME, "a limit of %lu was refused", limit);
	tally(TALLY_RELIMIT, 1);
}

static int change(void *unused)
{
	while (!kthread_should_stop()) {
		set_limit(caches[roll(&changer_dice, CACHES)],
			  one_in(&changer_dice, 2) ? 0 : BULK + roll(&changer_dice, LAST_LIMIT));
		fsleep(1000 + roll(&changer_dice, 5000));
	}
	return 0;
}

int relimit_start(void)
{
	static unsigned int round;
	int i, err = 0;

	/* A plain cache, a slab-backed one, and by turns one of each with a reserve. */
	for (i = 0; i < CACHES; i++) {
		struct sgipool_cache_args args = { .reserve = i == 2 ? BULK : 0 };
		bool large = i == 2 ? round++ % 2 : i;

		caches[i] = sgipool_cache_create(NAME, large ? 600 : sizeof(struct token), &args);
		if (!caches[i])
			return -ENOMEM;
	}
	for (i = 0; i < CLIENTS && !err; i++) {
		seed_dice(&clients[i].dice);
		err = thread_launch(&clients[i].thread, use, &clients[i], "relimit");
	}
	seed_dice(&changer_dice);
	return err ?: thread_launch(&changer, change, NULL, "changer");
}

static void check_room(unsigned int i)
{
	static void *objs[LAST_LIMIT + 1];
	unsigned int held = 0, room = 0;

	for (struct client *client = clients; client < clients + CLIENTS; client++)
		held += client->hoards[i].count;
	while (room <= LAST_LIMIT && (objs[room] = sgipool_cache_alloc(caches[i], GFP_KERNEL)))
		room++;
	if (held + room != LAST_LIMIT)
		complain(NAME, "cache %u has %u objects live and room for %u, under a limit of %d",
			 i, held, room, LAST_LIMIT);
	sgipool_cache_free_bulk(caches[i], room, objs);
}

void relimit_stop(void)
{
	unsigned int i;

	thread_end(&changer);
	for (i = 0; i < CACHES && caches[i]; i++) {
		set_limit(caches[i], 0);
		set_limit(caches[i], LAST_LIMIT);
	}
	for (i = 0; i < CLIENTS; i++)
		thread_end(&clients[i].thread);
	sgipool_rcu_barrier();
	for (i = 0; i < CACHES && caches[i]; i++) {
		check_room(i);
		for (struct client *client = clients; client < clients + CLIENTS; client++)
			while (client->hoards[i].count)
				give_back(caches[i], &client->hoards[i], 0);
		sgipool_cache_destroy(caches[i]);
		caches[i] = NULL;
	}
}
