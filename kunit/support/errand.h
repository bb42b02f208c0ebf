/* SPDX-License-Identifier: GPL-2.0 */
/* An errand is a call that may block, made by a thread of its own while the test goes on. */
#ifndef _SGIPOOL_TEST_ERRAND_H
#define _SGIPOOL_TEST_ERRAND_H

#include "support.h"

/* Far longer than anything takes that is not stuck. */
#define PATIENCE	(20 * HZ)

struct errand;

/* The test waits for it when it ends, before it destroys the caches made so far. */
struct errand *start_errand(struct kunit *test, void (*fn)(void *data), void *data);

/* Waits until it is over, and returns false if PATIENCE runs out first. */
bool errand_ends(struct errand *errand);

/* Waits until it is over or has gone to sleep, and returns whether it sleeps. */
bool errand_blocks(struct errand *errand);

/* How often it has left a CPU. */
unsigned long errand_switches(struct errand *errand);

void kill_errand(struct errand *errand);

#endif /* _SGIPOOL_TEST_ERRAND_H */
