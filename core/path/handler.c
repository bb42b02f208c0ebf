// SPDX-License-Identifier: GPL-2.0
/*
 * Out-of-memory handlers. One list of the calls in progress keeps a handler
 * from recursing, and tells a removal what to wait for.
 */
#include <linux/hash.h>
#include <linux/wait.h>

#include "handler.h"
#include "limit.h"

struct sgipool_handler {
	struct sgipool_oom_handler *client;	/* these two: handler_lock */
	struct module *module;
	bool evicts_by_rcu;		/* what it did last; a hint */
};

struct call {
	struct list_head link;
	struct sgipool_handler *handler;
	/* Together, these tell an interrupt from the handler that it interrupted. */
	struct task_struct *task;
	unsigned char level;
	bool freed_by_rcu;
};

static DEFINE_RAW_SPINLOCK(handler_lock);
LIST_HEAD(sgipool_handler_calls);
static DECLARE_WAIT_QUEUE_HEAD(waiters);

/* Counts the calls by a hash of their task, so that other tasks' RCU frees take no lock. */
static atomic_t callers[256];

static atomic_t *handler_callers(void)
{
	return &callers[hash_ptr(current, ilog2(ARRAY_SIZE(callers)))];
}

/* The call that the current context is inside, if any. */
static struct call *handler_own_call(void)
{
	struct call *call;

	lockdep_assert_held(&handler_lock);
	list_for_each_entry(call, &sgipool_handler_calls, link)
		if (call->task == current && call->level == interrupt_context_level())
			return call;
	return NULL;
}

void sgipool_handler_note_rcu(void)
{
	if (likely(!atomic_read(handler_callers())))
		return;
	scoped_guard(raw_spinlock_irqsave, &handler_lock) {
		struct call *call = handler_own_call();

		if (call)
			call->freed_by_rcu = true;
	}
}

/* What the handler allocates must not reclaim where its caller could not. */
static bool handler_run(struct sgipool_oom_handler *handler, size_t size, gfp_t gfp)
{
	unsigned int saved;
	bool progress;

	if (!gfpflags_allow_blocking(gfp))
		return handler->call(handler, size, false);
	saved = current->flags;
	if (!(gfp & __GFP_IO))
		memalloc_noio_save();
	if (!(gfp & __GFP_FS))
		memalloc_nofs_save();
	progress = handler->call(handler, size, true);
	current_restore_flags(saved, PF_MEMALLOC_NOIO | PF_MEMALLOC_NOFS);
	cond_resched();
	return progress;
}

enum sgipool_progress sgipool_handler_call(const struct sgipool_request *req)
{
	struct call call = {
		.handler = req->cache->handler,
		.task = current,
		.level = interrupt_context_level(),
	};
	struct sgipool_oom_handler *handler;
	bool progress;

	scoped_guard(raw_spinlock_irqsave, &handler_lock) {
		handler = call.handler->client;
		if (!handler || handler_own_call())
			return SGIPOOL_NO_PROGRESS;
		list_add(&call.link, &sgipool_handler_calls);
	}
	atomic_inc(handler_callers());
	progress = handler_run(handler, req->size, req->gfp);
	atomic_dec(handler_callers());
	scoped_guard(raw_spinlock_irqsave, &handler_lock)
		list_del(&call.link);
	if (wq_has_sleeper(&waiters))
		wake_up_all(&waiters);
	if (!progress)
		return SGIPOOL_NO_PROGRESS;
	WRITE_ONCE(call.handler->evicts_by_rcu, call.freed_by_rcu);
	if (call.freed_by_rcu)
		return SGIPOOL_PROGRESS_BY_RCU;
	return SGIPOOL_PROGRESS;
}

bool sgipool_handler_evicts_by_rcu(struct sgipool_cache *cache)
{
	return READ_ONCE(cache->handler->evicts_by_rcu);
}

static bool handler_is_set(struct sgipool_cache *cache)
{
	return READ_ONCE(cache->handler->client);
}

/* Only the front end's handler belongs to a module. Whoever has a cache may change its own. */
static int handler_set(struct sgipool_cache *cache, struct sgipool_oom_handler *handler,
		       struct module *module)
{
	scoped_guard(raw_spinlock_irqsave, &handler_lock) {
		if (cache->handler->module && cache->handler->module != module)
			return -EBUSY;
		cache->handler->module = module;
		WRITE_ONCE(cache->handler->client, handler);
		WRITE_ONCE(cache->handler->evicts_by_rcu, false);
	}
	sgipool_mode_follow(cache, SGIPOOL_MODE_HANDLER, handler_is_set);
	return 0;
}

/* Clears the handler on every try, since a call in progress may set one again. */
static bool handler_try_remove(struct sgipool_cache *cache, struct module *module)
{
	struct call *call;

	scoped_guard(raw_spinlock_irq, &handler_lock) {
		if (cache->handler->module != module)
			return true;
		WRITE_ONCE(cache->handler->client, NULL);
		list_for_each_entry(call, &sgipool_handler_calls, link)
			if (call->handler == cache->handler)
				return false;
		cache->handler->module = NULL;
	}
	return true;
}

void sgipool_cache_set_oom_handler(struct sgipool_cache *cache, struct sgipool_oom_handler *handler)
{
	if (!__sgipool_accept(cache))
		return;
	handler_set(cache, handler, NULL);
	sgipool_limit_wake_all(cache);
}
EXPORT_SYMBOL_GPL(sgipool_cache_set_oom_handler);

void sgipool_cache_remove_oom_handler(struct sgipool_cache *cache)
{
	if (!__sgipool_accept(cache))
		return;
	wait_event(waiters, handler_try_remove(cache, NULL));
	sgipool_mode_follow(cache, SGIPOOL_MODE_HANDLER, handler_is_set);
}
EXPORT_SYMBOL_GPL(sgipool_cache_remove_oom_handler);

int __sgipool_set_oom_handler(struct sgipool_oom_handler *handler, struct module *module)
{
	if (!sgipool_is_running()) {
		pr_err("sgipool: cannot set a handler before the module's init or after its exit\n");
		return -ENODEV;
	}
	return handler_set(sgipool_front, handler, module);
}
EXPORT_SYMBOL_GPL(__sgipool_set_oom_handler);

void __sgipool_remove_oom_handler(struct module *module)
{
	if (!sgipool_is_running())
		return;
	wait_event(waiters, handler_try_remove(sgipool_front, module));
	sgipool_mode_follow(sgipool_front, SGIPOOL_MODE_HANDLER, handler_is_set);
}
EXPORT_SYMBOL_GPL(__sgipool_remove_oom_handler);

/* Other modules' allocations would call a front-end handler that was left behind. */
void sgipool_handler_forget(struct module *module)
{
	if (sgipool_peek(sgipool_front->handler->module) != module)
		return;
	pr_err("sgipool: %s unloads without removing its handler; removed\n", module->name);
	__sgipool_remove_oom_handler(module);
}

int sgipool_handler_init(struct sgipool_cache *cache)
{
	if (cache->parent != cache)
		cache->handler = cache->parent->handler;
	else
		cache->handler = kzalloc(sizeof(*cache->handler), GFP_KERNEL);
	if (!cache->handler)
		return -ENOMEM;
	return 0;
}

void sgipool_handler_exit(struct sgipool_cache *cache)
{
	if (cache->parent == cache)
		kfree(cache->handler);
}
