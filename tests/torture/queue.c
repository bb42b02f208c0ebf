// SPDX-License-Identifier: GPL-2.0
/*
 * A queue at a limit. A few threads want more of one small cache than it allows, singly
 * and in bulk, mostly with __GFP_NOFAIL. None holds an object while it asks for more, so
 * all must keep moving. Each round has a cache of another kind.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "torture.h"

#define NAME		"torture-queue"
#define LIMIT		16
#define CUSTOMERS	4
#define PATIENCE	(60 * HZ)

struct ticket {
	struct rcu_head rcu;
	void **holder;
};

struct customer {
	struct task_struct *thread;
	struct rnd_state dice;
	void *objs[LIMIT];
};

static struct customer customers[CUSTOMERS];
static struct sgipool_cache *cache;
static atomic_t held, inside;
static bool closing;

static bool shrug(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	tally(TALLY_HANDLER, 1);
	if (may_sleep)
		fsleep(100);
	return false;
}

static struct sgipool_oom_handler unhelpful = { .call = shrug };

static bool take(struct customer *customer, unsigned int n)
{
	static const gfp_t flags[] = {
		GFP_KERNEL | __GFP_NOFAIL, GFP_KERNEL | __GFP_NOFAIL, GFP_NOFS | __GFP_NOFAIL,
		GFP_KERNEL, GFP_NOWAIT,
	};
	gfp_t gfp = flags[roll(&customer->dice, ARRAY_SIZE(flags))] | __GFP_NOWARN;
	unsigned long sleeps = current->nvcsw;
	bool served;

	if (n == 1) {
		customer->objs[0] = sgipool_cache_alloc(cache, gfp);
		served = customer->objs[0];
	} else {
		served = sgipool_cache_alloc_bulk(cache, gfp, n, customer->objs);
	}
	if (!(gfp & __GFP_NOFAIL))
		tally(TALLY_REFUSED, !served);
	else if (!served)
		complain(NAME, "an allocation of %u failed despite __GFP_NOFAIL", n);
	else if (current->nvcsw != sleeps)
		tally(n == 1 ? TALLY_QUEUED : TALLY_QUEUED_BULK, 1);
	return served;
}

static void hold(struct customer *customer, unsigned int n)
{
	unsigned int i;

	if (atomic_add_return(n, &held) > LIMIT)
		complain(NAME, "more objects are live than the limit");
	for (i = 0; i < n; i++)
		((struct ticket *)customer->objs[i])->holder = &customer->objs[i];
	if (one_in(&customer->dice, 2))
		fsleep(20 + roll(&customer->dice, 500));
	for (i = 0; i < n; i++)
		if (((struct ticket *)customer->objs[i])->holder != &customer->objs[i])
			complain(NAME, "a live object was overwritten");
	atomic_sub(n, &held);
}

static void give_back(struct customer *customer, unsigned int n)
{
	unsigned int way = roll(&customer->dice, 64), i;
	bool irqs_off = !IS_ENABLED(CONFIG_PREEMPT_RT) && one_in(&customer->dice, 8);

	if (irqs_off)
		local_irq_disable();
	if (way % 2)
		sgipool_cache_free_bulk(cache, n, customer->objs);
	else if (way)
		for (i = 0; i < n; i++)
			sgipool_cache_free(cache, customer->objs[i]);
	else
		for (i = 0; i < n; i++)
			sgipool_cache_free_rcu(cache, (struct ticket *)customer->objs[i], rcu);
	if (irqs_off)
		local_irq_enable();
}

static int shop(void *data)
{
	struct customer *customer = data;

	atomic_inc(&inside);
	while (!READ_ONCE(closing)) {
		unsigned int n = one_in(&customer->dice, 2) ? 1 : 1 + roll(&customer->dice, LIMIT);

		if (take(customer, n)) {
			hold(customer, n);
			give_back(customer, n);
			tally(TALLY_TASK, 2 * n);
		}
		cond_resched();
	}
	atomic_dec(&inside);
	while (!kthread_should_stop())
		schedule_timeout_idle(HZ / 10);
	return 0;
}

int queue_start(void)
{
	static unsigned int round;
	struct sgipool_cache_args args = { .limit = LIMIT, .reserve = round % 5 == 2 ? 8 : 0 };
	int i, err = 0;

	cache = sgipool_cache_create(NAME, round % 3 == 2 ? 600 : sizeof(struct ticket), &args);
	if (!cache)
		return -ENOMEM;
	if (round++ % 2)
		sgipool_cache_set_oom_handler(cache, &unhelpful);
	closing = false;
	for (i = 0; i < CUSTOMERS && !err; i++) {
		seed_dice(&customers[i].dice);
		err = thread_launch(&customers[i].thread, shop, &customers[i], "queue");
	}
	return err;
}

/* All leave at once, and unwoken, so that nothing makes up for a wake-up that was lost. */
void queue_stop(void)
{
	unsigned long deadline = jiffies + PATIENCE;
	int i;

	WRITE_ONCE(closing, true);
	while (atomic_read(&inside) && time_before(jiffies, deadline))
		msleep(20);
	if (atomic_read(&inside))
		complain(NAME, "%d threads wait for ever, with %lu of %d objects live",
			 atomic_read(&inside), sgipool_cache_live(cache), LIMIT);
	for (i = 0; i < CUSTOMERS; i++)
		thread_end(&customers[i].thread);

	sgipool_rcu_barrier();
	if (cache && !sgipool_cache_alloc_bulk(cache, GFP_KERNEL, LIMIT, customers[0].objs))
		complain(NAME, "a share of the limit was never given back");
	else if (cache)
		sgipool_cache_free_bulk(cache, LIMIT, customers[0].objs);
	sgipool_cache_destroy(cache);
	cache = NULL;
}
