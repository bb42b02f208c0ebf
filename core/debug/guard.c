// SPDX-License-Identifier: GPL-2.0
/*
 * Guard: red zones, poison and a history for each object of a guarded heap.
 *
 *	| record | record | ... | red | object | red | red | object | red | ...
 *
 * The heap never sees a guarded object. It links the record that stands for it,
 * at the start of the block. No write to or past an object can then reach a link,
 * so the lists stay whole whatever the client does, and the heap needs no checks.
 */
#include <linux/poison.h>

#include "guard.h"

#define RED_ZONE	16U

/* A deferred object has been freed by its client, and awaits an RCU grace period. */
enum state { UNUSED, LIVE, DEFERRED, FREED };

/* Whoever has the record, or its live object, may change it. */
struct record {
	union __sgipool_object link;
	struct sgipool_holder *holder;
	unsigned long freed_by;
	depot_stack_handle_t allocated;
	depot_stack_handle_t freed;
	unsigned int state;
	unsigned int weight;		/* the objects that a sample stands for; the guard's lock */
	u16 size;			/* as asked for */
	bool sample;
	unsigned int array;		/* 1 more than the offset of an array in it, or 0 */
} __aligned(__SGIPOOL_GRAIN);

/* Keeps two tasks from each giving a cache a guarded heap. */
static DEFINE_MUTEX(adding_lock);

static struct sgipool_guard *guard_for(const void *p)
{
	return sgipool_guard_of(sgipool_heap_of(p));
}

/* All of a guarded heap's blocks have one order. */
static struct record *guard_first_record(const struct sgipool_heap *heap, const void *p)
{
	return (struct record *)PTR_ALIGN_DOWN(p, PAGE_SIZE << heap->layout.order);
}

static u8 *guard_object(const struct record *record)
{
	const struct sgipool_heap *heap = sgipool_heap_of(record);
	const struct record *first = guard_first_record(heap, record);

	return (u8 *)first + heap->layout.first + (record - first) * heap->layout.pitch;
}

void *sgipool_guard_object(const void *record)
{
	return guard_object(record);
}

/* The record of the guarded object whose bytes or red zones hold @p, if there is one. */
static struct record *guard_record_in(const struct sgipool_heap *heap, const void *p)
{
	struct record *first = guard_first_record(heap, p);
	unsigned int offset = p - (void *)first + RED_ZONE - heap->layout.first;
	unsigned int index = offset / heap->layout.pitch;

	if (!heap->quarantine || index >= sgipool_per_block(&heap->layout))
		return NULL;
	return first + index;
}

static struct record *guard_record(const void *p)
{
	return guard_record_in(sgipool_heap_of(p), p);
}

static u8 guard_poison(void)
{
	if (want_init_on_free())
		return 0;
	return POISON_FREE;
}

/* @p may be any address. The object may change meanwhile, so this prints from a copy. */
void sgipool_guard_print_history(const void *p)
{
	const struct record *record = NULL;
	struct sgipool_place place;
	struct record copy;

	guard(sgipool_inspection)();
	place = sgipool_locate(p);
	if (place.memory == SGIPOOL_IN_POOL)
		record = guard_record_in(sgipool_heap_at(place), p);
	/* Pairs with smp_store_release() in sgipool_guard_alloc(). */
	if (!record || smp_load_acquire(&record->state) == UNUSED)
		return;
	copy = data_race(*record); /* a torn copy still names real callers, or none */
	if (!copy.holder)
		return;
	/* The callers are named too, as not every kernel can save a stack. */
	pr_err("Allocated with size %u by %s [%s]\n", copy.size, copy.holder->function,
	       copy.holder->module);
	sgipool_stack_print(copy.allocated);
	if (copy.state != LIVE && copy.freed_by) {
		pr_err("Freed by %pS\n", (void *)copy.freed_by);
		sgipool_stack_print(copy.freed);
	}
}

#define guard_report(mistake, p, fmt, ...)						\
do {											\
	if (sgipool_report(mistake, sgipool_heap_of(p)->name, "%p " fmt, p, ##__VA_ARGS__)) \
		sgipool_guard_print_history(p);						\
} while (0)

/* Reports a byte in [@from, @to) of @obj that is not @value, and repairs them all. */
static void guard_check_bytes(u8 *obj, int from, int to, u8 value, enum sgipool_mistake mistake)
{
	u8 *bad = memchr_inv(obj + from, value, to - from);

	if (!bad)
		return;
	guard_report(mistake, obj, "was written at offset %td (0x%02x, not 0x%02x)", bad - obj,
		     *bad, value);
	memset(obj + from, value, to - from);
}

/* Where the red zone behind @obj ends. */
static unsigned int guard_end(const void *obj)
{
	return sgipool_heap_of(obj)->layout.pitch - RED_ZONE;
}

/* Checks the red zones, and of a freed object the poison too. */
static void guard_check(struct record *record, bool freed)
{
	enum sgipool_mistake before = SGIPOOL_UNDERFLOW, behind = SGIPOOL_OVERFLOW;
	u8 *obj = guard_object(record);

	if (freed) {
		before = SGIPOOL_USE_AFTER_FREE;
		behind = SGIPOOL_USE_AFTER_FREE;
	}
	if (freed && !guard_for(obj)->keeps_state)
		guard_check_bytes(obj, 0, record->size, guard_poison(), SGIPOOL_USE_AFTER_FREE);
	guard_check_bytes(obj, -RED_ZONE, 0, SLUB_RED_ACTIVE, before);
	guard_check_bytes(obj, record->size, guard_end(obj), SLUB_RED_ACTIVE, behind);
}

static void guard_set_size(struct record *record, unsigned int size)
{
	record->size = size;
	memset(guard_object(record) + size, SLUB_RED_ACTIVE, guard_end(record) - size);
}

/* Adds a live object to its holder's figures, or with a @sign of -1 takes it off. */
static void guard_tally(struct record *record, long sign)
{
	sgipool_tally_add(&record->holder->guarded, sign, record->size);
}

static void guard_set_weight(struct record *record, unsigned int weight)
{
	lockdep_assert_held(&guard_for(record)->lock);
	sgipool_tally_add(&record->holder->estimate, (long)weight - record->weight, record->size);
	record->weight = weight;
}

/* Makes a new object the heap's latest sample. It stands for itself until it is weighed. */
void sgipool_guard_sample(const void *obj)
{
	struct sgipool_guard *guard = guard_for(obj);
	struct record *record = guard_record(obj);

	record->sample = true;
	scoped_guard(raw_spinlock_irqsave, &guard->lock) {
		guard_set_weight(record, 1);
		guard->unweighed = record;
	}
}

/* Lets the latest sample stand for @weight objects, unless it has been freed. */
void sgipool_guard_weigh(struct sgipool_guard *guard, unsigned long weight)
{
	scoped_guard(raw_spinlock_irqsave, &guard->lock) {
		if (guard->unweighed)
			guard_set_weight(guard->unweighed, min_t(unsigned long, weight, INT_MAX));
		guard->unweighed = NULL;
	}
}

bool sgipool_guard_is_sample(const void *record)
{
	return ((const struct record *)record)->sample;
}

void sgipool_guard_unsample(void *from_heap)
{
	struct sgipool_guard *guard = guard_for(from_heap);
	struct record *record = from_heap;

	if (!record->sample)
		return;
	record->sample = false;
	scoped_guard(raw_spinlock_irqsave, &guard->lock) {
		guard_set_weight(record, 0);
		if (guard->unweighed == record)
			guard->unweighed = NULL;
	}
}

/* Turns a record from the heap into a live object of @size bytes. */
void *sgipool_guard_alloc(void *from_heap, size_t size, unsigned long caller, bool nolock)
{
	struct sgipool_guard *guard = guard_for(from_heap);
	struct record *record = from_heap;
	bool first_use = record->state == UNUSED;
	u8 *obj = guard_object(record);

	sgipool_assert(record->state != LIVE);
	if (!first_use)
		guard_check(record, true);
	if (first_use || !guard->keeps_state) {
		memset(obj - RED_ZONE, SLUB_RED_ACTIVE, RED_ZONE);
		memset(obj, want_init_on_alloc(0) ? 0 : guard_poison(), size);
		guard_set_size(record, size);
	}
	if (first_use && guard->init_once)
		guard->init_once(obj);

	/* The stack depot takes a lock, so a nolock call is known by its caller alone. */
	record->allocated = 0;
	if (!nolock)
		record->allocated = sgipool_stack_save(GFP_NOWAIT | __GFP_NOWARN);
	record->freed_by = 0;
	record->holder = sgipool_holder_for(guard, caller, nolock);
	record->array = 0;
	guard_tally(record, 1);
	/* Pairs with smp_load_acquire() in sgipool_guard_print_history(), which needs a holder. */
	smp_store_release(&record->state, LIVE);
	return obj;
}

/* Returns the record if @obj is a live object, and moves it to state @next. Else reports. */
static struct record *guard_claim(const u8 *obj, enum state next)
{
	struct record *record = guard_record(obj);
	unsigned int state = UNUSED;

	/* Of two racing frees, exactly one sees the object live. */
	if (record && obj == guard_object(record))
		state = cmpxchg(&record->state, LIVE, next);
	if (state == LIVE)
		return record;

	if (state == FREED || state == DEFERRED)
		guard_report(SGIPOOL_DOUBLE_FREE, obj, "is free already; ignored");
	else if (record && READ_ONCE(record->state) != UNUSED)
		guard_report(SGIPOOL_INVALID_POINTER, obj, "is at offset %td of an object; ignored",
			     obj - guard_object(record));
	else
		guard_report(SGIPOOL_INVALID_POINTER, obj, "was never handed out; ignored");
	return NULL;
}

/* For any address in a pool page. Reports, and returns false, if guard knows it is not live. */
bool sgipool_guard_check_live(const void *obj)
{
	return !guard_for(obj) || guard_claim(obj, LIVE);
}

static void guard_note_free(struct record *record, unsigned long caller, bool nolock)
{
	record->freed = 0;
	if (!nolock && sgipool_free_may_allocate())
		record->freed = sgipool_stack_save(SGIPOOL_GFP_IN_FREE);
	record->freed_by = caller;
}

/* From now on another free of @obj is a double free. Returns false if this one is. */
bool sgipool_guard_defer(const void *obj, unsigned long caller)
{
	struct record *record = guard_claim(obj, DEFERRED);

	if (record)
		guard_note_free(record, caller, false);
	return record;
}

/* Lets the one free through that the grace period was for. */
void sgipool_guard_undefer(const void *obj)
{
	WRITE_ONCE(guard_record(obj)->state, LIVE);
}

/*
 * Turns a live object back into its record, or returns NULL if it is none. After a @nolock
 * call, a sample needs sgipool_guard_unsample() before it is used again.
 */
void *sgipool_guard_free(void *obj, const size_t *size, unsigned long caller, bool nolock)
{
	struct record *record = guard_claim(obj, FREED);

	if (!record)
		return NULL;
	if (size && __sgipool_class(*size) != __sgipool_class(record->size))
		guard_report(SGIPOOL_WRONG_SIZE, obj, "has %u bytes, but is freed with %zu",
			     record->size, *size);
	guard_check(record, false);
	if (!guard_for(obj)->keeps_state)
		memset(obj, guard_poison(), record->size);

	/* After a grace period, the client's call says more than the worker's. */
	if (!record->freed_by && caller != SGIPOOL_NO_CALLER)
		guard_note_free(record, caller, nolock);
	if (!nolock)
		sgipool_guard_unsample(record);
	guard_tally(record, -1);
	return record;
}

void sgipool_guard_mark_array(const void *array)
{
	struct record *record = guard_record(array);

	record->array = (u8 *)array - guard_object(record) + 1;
}

/* Whether a live array starts at @p, in a guarded heap. After a @release it is plain memory. */
bool sgipool_guard_is_array(const void *p, bool release)
{
	struct record *record = guard_record(p);
	unsigned int mark;

	if (!record || READ_ONCE(record->state) != LIVE)
		return false;
	mark = (u8 *)p - guard_object(record) + 1;
	if (release)
		return mark && cmpxchg(&record->array, mark, 0) == mark;
	return mark && READ_ONCE(record->array) == mark;
}

/* @p may be in any memory. With no @name, the report goes under that of @p's heap. */
void sgipool_guard_report_array(const char *name, const void *p, const char *what)
{
	enum sgipool_mistake mistake = SGIPOOL_ARRAY_MISMATCH;
	struct record *record = NULL;
	struct sgipool_place place;

	guard(sgipool_inspection)();
	place = sgipool_locate(p);
	if (place.memory == SGIPOOL_IN_POOL)
		record = guard_record_in(sgipool_heap_at(place), p);
	if (!name && record)
		name = sgipool_heap_at(place)->name;
	if (!name)
		name = SGIPOOL_FRONT_NAME;
	if (record && READ_ONCE(record->state) >= DEFERRED) {
		mistake = SGIPOOL_DOUBLE_FREE;
		what = "is free already";
	}
	if (sgipool_report(mistake, name, "%p %s; ignored", p, what))
		sgipool_guard_print_history(p);
}

size_t sgipool_guard_size(const void *obj)
{
	if (sgipool_object_start(sgipool_heap_of(obj), obj) != obj)
		return 0;
	return guard_record(obj)->size;
}

/* Shortens a live object where it is. */
void sgipool_guard_trim(const void *obj, size_t size)
{
	struct record *record = guard_record(obj);

	guard_check(record, false);
	sgipool_guard_unsample(record);
	guard_tally(record, -1);
	guard_set_size(record, size);
	guard_tally(record, 1);
}

static void guard_record_ctor(void *record)
{
	memset(record, 0, sizeof(struct record));
}

/* The last look at a block. Its records go too, since they point into this module. */
static void guard_release_block(struct sgipool_heap *heap, void *block)
{
	unsigned int count = sgipool_per_block(&heap->layout);
	struct record *records = block;

	for (unsigned int i = 0; i < count; i++)
		if (records[i].state == FREED)
			guard_check(&records[i], true);
	memset(records, 0, count * sizeof(*records));
}

/* Returns how many objects fit a block of @layout's order, and sets where the first lies. */
static unsigned int guard_fit(struct sgipool_layout *layout, unsigned int align)
{
	unsigned int bytes = PAGE_SIZE << layout->order;
	unsigned int count = bytes / (layout->pitch + layout->stride) + 1;

	do {
		layout->first = ALIGN(--count * layout->stride + RED_ZONE, align);
	} while (count && layout->first - RED_ZONE + count * layout->pitch > bytes);
	return count;
}

/* Also turns @layout, that of a plain heap, into the guarded one. */
static struct sgipool_guard *guard_create(unsigned int size, unsigned int align,
					  struct sgipool_layout *layout)
{
	struct sgipool_guard *guard;

	if (sgipool_stack_init())
		return NULL;
	guard = kzalloc(sizeof(*guard), GFP_KERNEL);
	if (!guard)
		return NULL;
	guard->init_once = layout->ctor;
	guard->keeps_state = layout->ctor || layout->typesafe;
	guard->unknown = (struct sgipool_holder){ .function = "unknown", .module = "-" };
	raw_spin_lock_init(&guard->quarantine.lock);
	raw_spin_lock_init(&guard->lock);
	INIT_LIST_HEAD(&guard->holders);
	list_add(&guard->unknown.link, &guard->holders);

	layout->ctor = guard_record_ctor;
	layout->release = guard_release_block;
	layout->link_offset = offsetof(struct record, link);
	layout->stride = sizeof(struct record);
	layout->pitch = ALIGN(size + 2 * RED_ZONE, align);
	for (layout->order = 0; !guard_fit(layout, align);)
		layout->order++;
	layout->objects[layout->order] = guard_fit(layout, align);
	layout->min_order = layout->order;
	return guard;
}

void sgipool_guard_destroy(struct sgipool_guard *guard)
{
	struct sgipool_holder *holder, *next;

	if (!guard)
		return;
	list_del(&guard->unknown.link);
	list_for_each_entry_safe(holder, next, &guard->holders, link)
		kfree(holder);
	kfree(guard);
}

/* For a cache that has a plain heap. It waits for memory. */
int sgipool_add_guarded_heap(struct sgipool_cache *cache)
{
	struct sgipool_layout layout = sgipool_plain_layout(cache);
	struct sgipool_guard *state;

	guard(mutex)(&adding_lock);
	if (cache->heaps[SGIPOOL_GUARDED])
		return 0;
	state = guard_create(cache->entry.size, cache->args.align, &layout);
	if (state && !sgipool_add_heap(cache, &layout, &state->quarantine))
		return 0;
	sgipool_guard_destroy(state);
	return -ENOMEM;
}

/* The same for any cache in the registry. It may drop the registry's lock for a while. */
int sgipool_need_guarded_heap(struct sgipool_cache *cache)
{
	int err;

	lockdep_assert_held(&sgipool_registry_lock);
	if (!cache->heaps[SGIPOOL_PLAIN] || cache->heaps[SGIPOOL_GUARDED])
		return 0;
	sgipool_cache_get(cache);
	mutex_unlock(&sgipool_registry_lock);
	err = sgipool_add_guarded_heap(cache);
	mutex_lock(&sgipool_registry_lock);
	sgipool_cache_put(cache);
	return err;
}
