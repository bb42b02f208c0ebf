/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernel versions, and only the tests need. */
#ifndef _SGIPOOL_TESTS_COMPAT_H
#define _SGIPOOL_TESTS_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/list_lru.h>

#include "include/probe.h"

typedef enum hrtimer_restart timer_callback(struct hrtimer *timer);

SGIPOOL_PROBE(HAVE_HRTIMER_INIT, void, hrtimer_init, struct hrtimer *timer, clockid_t clock,
	      enum hrtimer_mode mode);
SGIPOOL_PROBE(HAVE_HRTIMER_SETUP, void, hrtimer_setup, struct hrtimer *timer,
	      timer_callback *callback, clockid_t clock, enum hrtimer_mode mode);

static inline void any_hrtimer_setup(struct hrtimer *timer, timer_callback *callback,
				     clockid_t clock, enum hrtimer_mode mode)
{
	if (HAVE_HRTIMER_SETUP) {
		hrtimer_setup(timer, callback, clock, mode);
	} else {
		hrtimer_init(timer, clock, mode);
		ACCESS_PRIVATE(timer, function) = callback;
	}
}

#define hrtimer_setup		any_hrtimer_setup

/* The _obj forms took over when the plain ones gained arguments. */
typedef bool lru_call(struct list_lru *lru, struct list_head *item);

SGIPOOL_PROBE(HAVE_LRU_ADD_OBJ, bool, list_lru_add_obj, struct list_lru *lru,
	      struct list_head *item);
SGIPOOL_PROBE(HAVE_LRU_DEL_OBJ, bool, list_lru_del_obj, struct list_lru *lru,
	      struct list_head *item);

#define list_lru_add_obj \
	(HAVE_LRU_ADD_OBJ ? list_lru_add_obj : sgipool_if_type(lru_call, list_lru_add))
#define list_lru_del_obj \
	(HAVE_LRU_DEL_OBJ ? list_lru_del_obj : sgipool_if_type(lru_call, list_lru_del))

/* The pages credited to a &struct reclaim_state: its first member, which has had two names. */
#define reclaim_credit(state)	(*(unsigned long *)(state))

#endif /* _SGIPOOL_TESTS_COMPAT_H */
