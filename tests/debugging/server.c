// SPDX-License-Identifier: GPL-2.0
/* The client that docs/debugging.md walks through. It has a leak and an overflow. */
#include <linux/delay.h>

#include "sgipool.h"
#include "command.h"

/* Without guard, the overflow lands in padding and goes unnoticed. */
struct session {
	struct session *next;
	char user[36];
} __packed;

static struct sgipool_cache *sessions;

/* So that the module can still be unloaded. */
static struct session *leaked;

static noinline struct session *session_open(void)
{
	return sgipool_cache_zalloc(sessions, GFP_KERNEL);
}

static noinline void session_close(struct session *session)
{
	sgipool_cache_free(sessions, session);
}

static noinline void session_clone(const struct session *session)
{
	struct session *clone = sgipool_cache_alloc(sessions, GFP_KERNEL);

	if (clone) {
		*clone = *session;
		clone->next = leaked;
		leaked = clone;
	}
}

/* Forgets that the terminator needs room too. */
static void session_name(struct session *session, size_t length)
{
	char *user = session->user;

	OPTIMIZER_HIDE_VAR(user);
	memset(user, 'x', length);
	user[length] = '\0';
}

/* Serves a batch of ten requests each millisecond or so. The eighth of each has a long name. */
static int serve(unsigned int requests)
{
	for (unsigned int i = 0; i < requests; i++) {
		struct session *session = session_open();

		if (!session)
			return -ENOMEM;
		session_name(session, i % 10 == 7 ? sizeof(session->user) : 8);
		if (i % 10 == 3)
			session_clone(session);
		session_close(session);
		if (i % 10 == 9)
			usleep_range(1000, 1100);
	}
	return 0;
}

COMMAND(serve);

static int __init server_init(void)
{
	sessions = sgipool_cache_create("session", sizeof(struct session), NULL);
	return sessions ? 0 : -ENOMEM;
}
module_init(server_init);

static void __exit server_exit(void)
{
	for (struct session *next; leaked; leaked = next) {
		next = leaked->next;
		session_close(leaked);
	}
	sgipool_cache_destroy(sessions);
}
module_exit(server_exit);

MODULE_DESCRIPTION("A client of sgipool with two planted mistakes");
MODULE_LICENSE("GPL");
