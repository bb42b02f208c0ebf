#include <linux/slab.h>
#include "sgipool.h"

MODULE_DESCRIPTION("The examples of sgipool's guide");
MODULE_LICENSE("GPL");

struct session {
	struct list_head link;
	struct rcu_head rcu;
	char *user;
	u32 id;
};

static LIST_HEAD(active);

static int authorise(const struct session *s)
{
	return s->id ? 0 : -EPERM;
}
static struct kmem_cache *session_cache;

static struct session *session_create(const char *user, u32 id)
{
	struct session *s = kmem_cache_alloc(session_cache, GFP_KERNEL);

	if (!s)
		return ERR_PTR(-ENOMEM);
	s->user = kstrdup(user, GFP_KERNEL);
	if (!s->user) {
		kmem_cache_free(session_cache, s);
		return ERR_PTR(-ENOMEM);
	}
	s->id = id;
	return s;
}

static void session_release(struct session *s)
{
	kfree(s->user);
	kmem_cache_free(session_cache, s);
}

static int slab_login(const char *user, u32 id)
{
	struct session *s = session_create(user, id);
	int err;

	if (IS_ERR(s))
		return PTR_ERR(s);
	err = authorise(s);
	if (err) {
		session_release(s);
		return err;
	}
	list_add(&s->link, &active);
	return 0;
}
static int session_init(struct session *s, const char *user, u32 id)
{
	s->id = id;
	s->user = kstrdup(user, GFP_KERNEL);
	return s->user ? 0 : -ENOMEM;
}

static void session_fini(struct session *s)
{
	kfree(s->user);
}

static int session_copy(struct session *to, const struct session *from)
{
	return session_init(to, from->user, from->id);
}

/* In a header, if several files use the pool. */
DECLARE_SGIPOOL_CTOR(sessions, struct session, session_init,
		     .dtor = session_fini, .copy = session_copy);
/* In one source file. */
DEFINE_SGIPOOL(sessions, struct session);

static int login(const char *user, u32 id)
{
	struct session *s __free(sessions) = sgipool_new(sessions, GFP_KERNEL, user, id);
	int err = PTR_ERR_OR_ZERO(s) ?: authorise(s);

	if (err)
		return err;
	list_add(&no_free_ptr(s)->link, &active);
	return 0;
}

static void logout(struct session *s)
{
	list_del(&s->link);
	sgipool_delete(sessions, s);
}
static int __init guide_init(void)
{
	return sgipool_create(sessions);
}
module_init(guide_init);

static void __exit guide_exit(void)
{
	sgipool_destroy(sessions);
}
module_exit(guide_exit);
static int greet(const char *user, int (*send)(const char *text))
{
	size_t size = sizeof("Hello, ") + strlen(user);
	char *text __free(sgipool_free) = sgipool_alloc(size, GFP_KERNEL);

	if (!text)
		return -ENOMEM;
	snprintf(text, size, "Hello, %s", user);
	return send(text);
}
static struct session *slab_guests(size_t n)
{
	struct session *s = kmalloc_array(n, sizeof(*s), GFP_KERNEL);
	size_t i;
	int err;

	if (!s)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < n; i++) {
		err = session_init(&s[i], "guest", i);
		if (err) {
			while (i--)
				session_fini(&s[i]);
			kfree(s);
			return ERR_PTR(err);
		}
	}
	return s;
}
static struct session *guests(size_t n)
{
	u32 id = 0;

	return sgipool_new_array(sessions, n, GFP_KERNEL, "guest", id++);
}
static int reset_slots(struct session *raw, size_t n)
{
	struct session model;
	int err = sgipool_construct(sessions, &model, "nobody", 0);

	if (err)
		return err;
	err = sgipool_fill_n(sessions, raw, n, &model);
	sgipool_destruct(sessions, &model);
	return err;
}
struct request_tag {
	u64 cookie;
};

DECLARE_SGIPOOL(tags, struct request_tag);
/* The first 64 cannot fail, even with GFP_ATOMIC. The 1,025th always does. */
DEFINE_SGIPOOL(tags, struct request_tag, .reserve = 64, .limit = 1024);
static bool evict_oldest(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	if (list_empty(&active))
		return false;
	logout(list_last_entry(&active, struct session, link));
	return true;
}

static struct sgipool_oom_handler eviction = { .call = evict_oldest };

static void enable_eviction(void)
{
	sgipool_cache_set_oom_handler(sgipool_cache_of(sessions), &eviction);
}
static void session_release_rcu(struct rcu_head *head)
{
	session_release(container_of(head, struct session, rcu));
}

static void slab_retire(struct session *s)
{
	call_rcu(&s->rcu, session_release_rcu);
}
static void retire(struct session *s)
{
	sgipool_delete_rcu(sessions, s, rcu);
}
static int borrow_tags(void (*use)(void **batch, size_t n))
{
	void *batch[16];

	if (!sgipool_cache_alloc_bulk(sgipool_cache_of(tags), GFP_KERNEL, ARRAY_SIZE(batch), batch))
		return -ENOMEM;
	use(batch, ARRAY_SIZE(batch));
	sgipool_cache_free_bulk(sgipool_cache_of(tags), ARRAY_SIZE(batch), batch);
	return 0;
}
