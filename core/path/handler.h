/* SPDX-License-Identifier: GPL-2.0 */
/* A cache's out-of-memory handler. The classes share the front end's. */
#ifndef _SGIPOOL_PATH_HANDLER_H
#define _SGIPOOL_PATH_HANDLER_H

#include "../cache/request.h"

enum sgipool_progress { SGIPOOL_NO_PROGRESS, SGIPOOL_PROGRESS, SGIPOOL_PROGRESS_BY_RCU };

extern struct list_head sgipool_handler_calls;

int sgipool_handler_init(struct sgipool_cache *cache);
void sgipool_handler_exit(struct sgipool_cache *cache);
enum sgipool_progress sgipool_handler_call(const struct sgipool_request *req);
bool sgipool_handler_evicts_by_rcu(struct sgipool_cache *cache);
void sgipool_handler_note_rcu(void);
void sgipool_handler_forget(struct module *module);

static inline bool sgipool_has_handler(const struct sgipool_cache *cache)
{
	return sgipool_mode(cache) & SGIPOOL_MODE_HANDLER;
}

/* Needs no lock to be true inside a handler, which is where it matters. */
static inline bool sgipool_handlers_are_running(void)
{
	return sgipool_peek(sgipool_handler_calls.next) != &sgipool_handler_calls;
}

#endif /* _SGIPOOL_PATH_HANDLER_H */
