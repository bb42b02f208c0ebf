// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds a guarded heap's objects. Holders are kept by name, not address:
 * a leak is often read after its module has gone and another has taken its place.
 * Finding a name costs more than the rest of guard, so each remembers a few addresses.
 *
 * A nolock call cannot allocate a holder, so it names one of a few blanks that are listed already.
 * Two CPUs may do that at once, and their function then has two holders.
 */
#include <linux/hash.h>
#include <linux/rculist.h>

#include "guard.h"

#define MAX_BLANKS	8

enum { NAMED, BLANK, CLAIMED };

/* "%ps" gives "function.suffix [module]". The suffix marks a compiler's clone or part. */
static void holder_name(struct sgipool_holder *holder, unsigned long caller)
{
	char symbol[sizeof(holder->function) + sizeof(holder->module)], *rest = symbol;
	char *function;

	snprintf(symbol, sizeof(symbol), "%ps", (void *)caller);
	function = strsep(&rest, "[");
	strscpy(holder->function, strsep(&function, ". "), sizeof(holder->function));
	strscpy(holder->module, rest ? strsep(&rest, "] ") : "-", sizeof(holder->module));
}

static struct sgipool_holder *holder_find(struct sgipool_guard *guard,
					  const struct sgipool_holder *key)
{
	struct sgipool_holder *holder;

	sgipool_for_each_holder(holder, guard)
		if (smp_load_acquire(&holder->blank) == NAMED && /* see holder_claim_blank() */
		    !strcmp(holder->function, key->function) &&
		    !strcmp(holder->module, key->module))
			return holder;
	return NULL;
}

void sgipool_holders_add_blanks(struct sgipool_guard *guard, gfp_t gfp)
{
	struct sgipool_holder *holder;

	while (atomic_read(&guard->blanks) < MAX_BLANKS &&
	       (holder = kzalloc(sizeof(*holder), gfp))) {
		holder->blank = BLANK;
		scoped_guard(raw_spinlock_irqsave, &guard->lock)
			list_add_tail_rcu(&holder->link, &guard->holders);
		atomic_inc(&guard->blanks);
	}
}

static struct sgipool_holder *holder_claim_blank(struct sgipool_guard *guard,
						 const struct sgipool_holder *key)
{
	struct sgipool_holder *holder;

	sgipool_for_each_holder(holder, guard) {
		if (cmpxchg(&holder->blank, BLANK, CLAIMED) != BLANK)
			continue;
		atomic_dec(&guard->blanks);
		memcpy(holder->function, key->function, sizeof(holder->function));
		memcpy(holder->module, key->module, sizeof(holder->module));
		/* Pairs with smp_load_acquire() in holder_find(). */
		smp_store_release(&holder->blank, NAMED);
		return holder;
	}
	return NULL;
}

/* Returns NULL if there is no memory for a new holder. */
static struct sgipool_holder *holder_by_name(struct sgipool_guard *guard, unsigned long caller,
					     bool nolock)
{
	struct sgipool_holder key = {}, *holder, *fresh;

	holder_name(&key, caller);
	holder = holder_find(guard, &key);
	if (holder)
		return holder;
	if (nolock)
		return holder_claim_blank(guard, &key);

	fresh = kmemdup(&key, sizeof(key), GFP_ATOMIC | __GFP_NOWARN);
	if (!fresh)
		return NULL;
	scoped_guard(raw_spinlock_irqsave, &guard->lock) {
		holder = holder_find(guard, &key);
		if (!holder)
			list_add_tail_rcu(&fresh->link, &guard->holders);
	}
	if (!holder)
		return fresh;
	kfree(fresh);
	return holder;
}

/* Never fails: with no memory for a new holder, the object is credited to "unknown". */
struct sgipool_holder *sgipool_holder_for(struct sgipool_guard *guard, unsigned long caller,
					  bool nolock)
{
	unsigned int slot = hash_long(caller, SGIPOOL_CALLER_BITS);
	struct sgipool_holder *holder;

	sgipool_for_each_holder(holder, guard)
		if (READ_ONCE(holder->callers[slot]) == caller)
			return holder;
	holder = holder_by_name(guard, caller, nolock);
	if (!holder)
		return &guard->unknown;
	WRITE_ONCE(holder->callers[slot], caller);
	return holder;
}

/* An address that is stored meanwhile is that of running code, and so still right. */
void sgipool_holders_forget_callers(struct sgipool_guard *guard)
{
	struct sgipool_holder *holder;

	sgipool_for_each_holder(holder, guard)
		for (int i = 0; i < ARRAY_SIZE(holder->callers); i++)
			WRITE_ONCE(holder->callers[i], 0);
}

void sgipool_tally_add(struct sgipool_tally *tally, long objects, size_t size)
{
	atomic_long_add(objects, &tally->live);
	atomic_long_add(objects * size, &tally->bytes);
}

void sgipool_holders_print(struct sgipool_guard *guard)
{
	struct sgipool_holder *holder;

	sgipool_for_each_holder(holder, guard)
		if (atomic_long_read(&holder->guarded.live))
			pr_err("%ld allocated by %s [%s]\n",
			       atomic_long_read(&holder->guarded.live), holder->function,
			       holder->module);
}
