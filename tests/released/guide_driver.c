// SPDX-License-Identifier: GPL-2.0
/*
 * Calls the released guide's sgipool functions, and checks what its text promises.
 * The guide brings the module's init function, so a write to the parameter "run"
 * starts the checks. One that fails warns, and makes the write fail.
 */

#include "guide.c"

#define TAG_LIMIT	1024

static bool failed;

#define CHECK(condition)	(failed |= WARN_ON(!(condition)))

static bool is_session(const struct session *s, const char *user, u32 id)
{
	return s->id == id && !strcmp(s->user, user);
}

static struct session *newest(void)
{
	return list_first_entry(&active, struct session, link);
}

static void check_life(void)
{
	struct session *s;

	CHECK(login("intruder", 0) == -EPERM);
	CHECK(list_empty(&active));
	CHECK(login("ann", 1) == 0);
	CHECK(is_session(newest(), "ann", 1));
	logout(newest());

	CHECK(login("bob", 2) == 0);
	s = newest();
	list_del(&s->link);
	retire(s);
	sgipool_rcu_barrier();
}

static int greeting_length(const char *text)
{
	return str_has_prefix(text, "Hello, a") ? strlen(text) : -EINVAL;
}

/* One size that a class serves, and one that goes to kmalloc(). */
static void check_any_size(void)
{
	char name[201] = {};

	memset(name, 'a', 200);
	CHECK(greet("ann", greeting_length) == 10);
	CHECK(greet(name, greeting_length) == 207);
}

static void check_arrays(void)
{
	struct session slots[3], *array = guests(5);
	int i;

	for (i = 0; i < 5; i++)
		CHECK(is_session(&array[i], "guest", i));
	sgipool_delete_array(sessions, array);

	CHECK(reset_slots(slots, ARRAY_SIZE(slots)) == 0);
	CHECK(slots[0].user != slots[1].user);
	for (i = 0; i < ARRAY_SIZE(slots); i++) {
		CHECK(is_session(&slots[i], "nobody", 0));
		sgipool_destruct(sessions, &slots[i]);
	}
}

static void use_tags(void **batch, size_t n)
{
	struct request_tag **tag = (struct request_tag **)batch;
	size_t i;

	for (i = 0; i < n; i++)
		tag[i]->cookie = i;
	for (i = 0; i < n; i++)
		CHECK(tag[i]->cookie == i);
}

static void check_tags(void)
{
	static struct request_tag *held[TAG_LIMIT];
	int i;

	CHECK(sgipool_create(tags) == 0);
	CHECK(borrow_tags(use_tags) == 0);
	for (i = 0; i < TAG_LIMIT; i++) {
		held[i] = sgipool_obj_alloc(tags, GFP_KERNEL);
		CHECK(held[i]);
	}
	CHECK(!sgipool_obj_alloc(tags, GFP_KERNEL | __GFP_NOWARN));
	CHECK(borrow_tags(use_tags) == -ENOMEM);

	/* Sessions make no room for a tag, so the handler evicts them all and gives up. */
	CHECK(login("ann", 1) == 0 && login("bob", 2) == 0);
	sgipool_cache_set_oom_handler(sgipool_cache_of(tags), &eviction);
	CHECK(!sgipool_obj_alloc(tags, GFP_KERNEL | __GFP_NOWARN));
	CHECK(list_empty(&active));

	for (i = 0; i < TAG_LIMIT; i++)
		sgipool_obj_free(tags, held[i]);
	sgipool_destroy(tags);
}

static void check_limit(void)
{
	CHECK(set_most_sessions(1) == 0);
	CHECK(login("ann", 1) == 0 && login("bob", 2) == 0);
	CHECK(list_is_singular(&active) && is_session(newest(), "bob", 2));
	CHECK(set_most_sessions(0) == 0);
	CHECK(evict_by_rcu(NULL, 0, true));
	sgipool_rcu_barrier();
}

static void check_server(void)
{
	static struct server server;

	if (CHECK(server_start(&server, "server", 2) == 0))
		return;
	CHECK(server_login(&server, "intruder", 0) == -EPERM);
	for (u32 id = 1; id <= 3; id++)
		CHECK(server_login(&server, "ann", id) == 0);
	CHECK(is_session(list_first_entry(&server.active, struct session, link), "ann", 2));
	server_stop(&server);
}

static int run_checks(const char *value, const struct kernel_param *param)
{
	enable_eviction();
	check_life();
	check_any_size();
	check_arrays();
	check_tags();
	check_limit();
	check_server();
	return failed ? -EINVAL : 0;
}

module_param_call(run, run_checks, NULL, NULL, 0200);
