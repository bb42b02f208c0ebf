// SPDX-License-Identifier: GPL-2.0
/*
 * Calls kmem_cache_alloc_lru() on one new list_lru after another, while the script moves
 * the task between two cgroups. The cgroup that pays must have been given a list.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "rules.h"
#include "tests/compat.h"

struct race {
	struct stock *stock;
	struct kmem_cache *tokens;
	struct mem_cgroup *groups[2];
	unsigned long moves;
	unsigned long unprepared;
};

/* Only for comparing: it takes no reference. */
static struct mem_cgroup *current_group(void)
{
	guard(rcu)();
	return mem_cgroup_from_task(current);
}

static int prepare_list(struct race *race, struct list_lru *lru, struct mem_cgroup *group)
{
	struct mem_cgroup *saved = set_active_memcg(group);
	void *token = kmem_cache_alloc_lru(race->tokens, lru, GFP_KERNEL);

	set_active_memcg(saved);
	if (!token)
		return -ENOMEM;
	kmem_cache_free(race->tokens, token);
	return 0;
}

/* Adding to a missing list would crash, so note which exist, and then make both. */
static int check_list(struct race *race, struct list_lru *lru, struct list_head *obj)
{
	int nid = page_to_nid(virt_to_page(obj)), payer = -1;
	bool prepared[ARRAY_SIZE(race->groups)];

	for (int i = 0; i < ARRAY_SIZE(race->groups); i++) {
		prepared[i] = xa_load(&lru->xa, race->groups[i]->kmemcg_id);
		if (prepare_list(race, lru, race->groups[i]))
			return -ENOMEM;
	}
	INIT_LIST_HEAD(obj);
	list_lru_add_obj(lru, obj);
	for (int i = 0; i < ARRAY_SIZE(race->groups); i++)
		if (list_lru_count_one(lru, nid, race->groups[i]))
			payer = i;
	list_lru_del_obj(lru, obj);
	if (payer < 0)
		return -ESRCH;
	race->unprepared += !prepared[payer];
	return 0;
}

static int race_once(struct race *race)
{
	struct stock *stock = race->stock;
	struct mem_cgroup *before;
	struct list_lru lru = {};
	void *obj;
	int err;

	err = list_lru_init_memcg(&lru, NULL);
	if (err)
		return err;
	before = current_group();
	obj = stock->side->alloc_lru(stock, &lru, GFP_KERNEL | stock->gfp);
	race->moves += current_group() != before;
	err = obj ? check_list(race, &lru, obj) : -ENOMEM;
	if (obj)
		stock->side->free(stock, obj);
	list_lru_destroy(&lru);
	return err;
}

/* The two cgroups are the one that the task is in, and the one that it is moved to next. */
static void find_groups(struct race *race)
{
	race->groups[0] = get_mem_cgroup_from_mm(current->mm);
	do {
		mem_cgroup_put(race->groups[1]);
		cond_resched();
		race->groups[1] = get_mem_cgroup_from_mm(current->mm);
	} while (race->groups[1] == race->groups[0] && !signal_pending(current));
}

/* lru MOVES: goes on until that many calls saw a move. Answers how many objects had no list. */
static int race_lru(const char *text)
{
	struct race race = { .stock = latest_stock() };
	unsigned long moves;
	int err = 0;

	if (!race.stock || !race.stock->side->alloc_lru || kstrtoul(text, 0, &moves))
		return -EINVAL;
	race.tokens = kmem_cache_create("lru_token", sizeof(long), 0, SLAB_ACCOUNT, NULL);
	if (!race.tokens)
		return -ENOMEM;
	find_groups(&race);
	while (!err && race.moves < moves) {
		err = signal_pending(current) ? -EINTR : race_once(&race);
		cond_resched();
	}
	mem_cgroup_put(race.groups[0]);
	mem_cgroup_put(race.groups[1]);
	kmem_cache_destroy(race.tokens);
	answer(race.unprepared);
	return err;
}

VERB(lru, race_lru);
