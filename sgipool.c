// SPDX-License-Identifier: GPL-2.0
/*
 * sgipool: object caches whose free objects hold their own free list.
 *
 * The idea is the SGI STL allocator's. A free object has no use for its bytes, so
 * one word of it can link it to the next free one. Objects then need no header,
 * allocation is a pop, and free is a push. Better still, a list of any length
 * changes hands by moving one pointer. That allocator had one lock, never gave
 * memory back and checked nothing; the rest of this design mends those three.
 *
 * Where a free object is
 * ----------------------
 * A heap keeps the free objects of one size, in three tiers:
 *
 *	CPU	A list, a spare batch, and a list for each of a few other nodes.
 *	 |	The caller's inline code pops and pushes the first with preemption
 *	 |	off: no lock, and no atomic operation.
 *	depot	For each node, a stack of full batches. It carries
 *	 |	bursts, and objects that one CPU allocates and another frees,
 *	 |	at a constant cost for each batch.
 *	pages	Blocks of one to eight, each with its own free list, and an inbox
 *		of objects that have yet to be sorted into those. Only sorted
 *		objects let a block go back.
 *
 * An object that its user has freed can be in four more places, each a feature's:
 *
 *	quarantine	guard holds it for a while, to catch a use after free
 *	stash		it is set aside in an array: for a reserve, or for nolock calls
 *	deferred list	a nolock free could not finish, and left it to the background
 *	RCU list	it awaits a grace period, and counts as live until then
 *
 * A freed slab object is in a magazine, a reserve or an RCU list, or back in its slab.
 *
 * Giving memory back
 * ------------------
 * A CPU's lists are bounded, all the depots of a node share one budget, and an empty block
 * goes back at once. So a mass free returns most memory by itself, a little in each call.
 * Ageing returns the lists and batches that go unused for some seconds. The shrinker does so
 * at once, and so does an allocation that finds no page. None of them needs the list's CPU to
 * schedule anything.
 *
 * When the live objects grow few and scattered, their pages are evacuated: what is freed there
 * is not handed out again, and the pages run empty.
 *
 * Three paths
 * -----------
 * The inline path is a pop or a push. It calls the module when its list is empty or full,
 * and when it finds the list's gate shut. An interrupt finds that if it lands inside a pop
 * or a push, and then deals with the pages directly.
 *
 * Everything special hides behind the same exit. While a cache's mode asks for more than a
 * pop or a push, its callers get a gate that never opens. So a running client can be
 * guarded, sampled or traced, and a plain cache's inline code pays for no feature.
 *
 * The quick path is a pop or a push with a limit's credit or for another node, or a plain call
 * for slab memory. For all else, refills and spills too, there is a spine: one for allocation
 * and one for free. It calls each feature at a named step.
 *
 * The page, never a size or a cache that the caller names, says whose an object is, so a
 * mistaken free cannot mix two caches.
 *
 * Slab memory
 * -----------
 * Pool pages need a promise: that sgipool sees each free. Without it, and for what they
 * cannot provide, memory comes from the slab allocator: large objects, charged or DMA
 * memory, the last attempt when no page is to be had, and all of a drop-in client's. It
 * takes one route, through a rack. A rack keeps free slab objects in magazines, behind the
 * same kind of gate, and ages and shrinks by the same code as a heap. Only the slab
 * allocator uses the kernel's emergency reserves.
 *
 * The layers
 * ----------
 * Each calls only those below it. Its main header lists its files.
 *
 *	core/dropin/	what the drop-in header puts in place of the kernel's calls
 *	core/api/	the calls of sgipool.h, a cache's life, debugfs
 *	core/path/	the quick path and the spines; limit, reserve, handler, RCU, nolock, reset
 *	core/debug/	guard, sampling, tracing, injection, stray frees and the watch
 *	core/cache/	what a cache is: its mode, its count, its heaps and its rack
 *	core/slab/	racks: the route to the slab allocator and back
 *	core/heap/	the three tiers, which know nothing of caches
 *	core/store/	the budget, ageing, the shrinker and hotplug, for heaps and racks alike
 *	core/report/	reports in the log
 *
 * Lock order
 * ----------
 *	1. the kernel's lock for module parameters
 *	2. setlimit_lock, adding_lock, or a nolock cache's @pause, which is only tried under 3
 *	3. sgipool_registry_lock
 *	4. stores_lock, table_lock or claims_lock
 *	5. a store's @drain_lock; a plain heap's before its cache's guarded one's
 *	6. a gate
 *	7. one feature's lock: limit, reserve, nolock, RCU, handler, guard, ledger or sampling
 *	8. mode_lock
 *	9. any one other: a depot's, the pages', a quarantine's, a deferred list's,
 *	   active_lock or due_lock
 *
 * From 5 on they are held with preemption off, so reclaim never waits for a preempted task.
 * Under them, nothing calls a kernel allocator or a client, and nothing wakes a task.
 *
 * Glossary
 * --------
 *	admit		to count an object as live and charge it to a limit; discharge undoes it
 *	adopt		to put a cache of ours in front of a drop-in client's kmem_cache
 *	ageing		the periodic return of memory that has gone unused
 *	batch		a list that moves between tiers as one pointer
 *	block		1, 2, 4 or 8 pages that are divided into objects together
 *	class		one of the front end's 16 caches, for 8 to 128 bytes
 *	copy		sgipool.ko, or the sgipool that is compiled into one host module
 *	credit		a CPU's share of the room under a limit
 *	crew		the workers that free what a round has waited for
 *	entry		a free object as its heap has it: a guarded one begins with its record
 *	evacuate	to keep a sparse block's freed objects from being reused
 *	front end	sgipool_alloc() and its like: the classes, and kmalloc() above them
 *	gate		the word that says whose a CPU's list is, or that it is in use
 *	guard		red zones, poison and history for each object
 *	home		the nearest node with memory
 *	mode		the word that says what a cache needs beyond a pop and a push
 *	nolock		a call that takes no lock, and so works in any context
 *	orphan		a block that a destroyed cache left behind with a leak in it
 *	owner		one heap's share of one node, which its pages there point to
 *	park		to shut a gate from another CPU, until its own CPU next needs it
 *	pinned		of a function: it finds preemption off, and turns it on
 *	quiet		of a store: it has so little that ageing comes only once a minute
 *	rack		the magazines in front of one kmem_cache
 *	refill, spill	a batch coming to a CPU's list, and leaving it
 *	round		one RCU grace period for the waiting frees of all caches
 *	shed		to give a depot's objects back, a few in each call of a mass free
 *	store		a heap or a rack
 *	stray		a pool object that reaches the kernel's own kfree()
 */
#include <linux/oom.h>

#include "core/dropin/dropin.h"
#include "core/path/handler.h"
#include "core/path/nolock.h"
#include "core/path/rcu.h"
#include "core/path/wake.h"

/* Whether a changed parameter has caches to act on. The parameters' lock protects it. */
static bool running;

static int sgipool_set_guard(const char *text, const struct kernel_param *param)
{
	bool on = true;

	if (text && kstrtobool(text, &on))
		return -EINVAL;
	if (running && on && sgipool_bypass) {
		pr_err("sgipool: cannot guard: bypass=1 and guard=1 exclude each other\n");
		return -EINVAL;
	}
	WRITE_ONCE(sgipool_guard_all, on);
	if (!running)
		return 0;
	return sgipool_guard_changed();
}

static int sgipool_set_sample_ms(const char *text, const struct kernel_param *param)
{
	unsigned int ms;

	if (kstrtouint(text, 0, &ms))
		return -EINVAL;
	WRITE_ONCE(sgipool_samples_like_kfence, false);
	WRITE_ONCE(sgipool_sample_ms, ms);
	if (!running)
		return 0;
	return sgipool_sampling_changed();
}

static const struct kernel_param_ops guard_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG, .set = sgipool_set_guard, .get = param_get_bool
};

static const struct kernel_param_ops sample_ms_ops = {
	.set = sgipool_set_sample_ms, .get = param_get_uint
};

module_param_named(SGIPOOL_PARAM(bypass), sgipool_bypass, bint, 0444);
SGIPOOL_PARAM_DESC(bypass,
		   "Use the slab allocator, except for nolock and resettable caches (default: on with KASAN, KMSAN, kmemleak or debugobjects)");

module_param_named(SGIPOOL_PARAM(magazines), sgipool_magazines, bint, 0444);
SGIPOOL_PARAM_DESC(magazines,
		   "Keep free slab objects in magazines (default: on, unless the kernel has a tool that must see each call)");

module_param_cb(SGIPOOL_PARAM(guard), &guard_ops, &sgipool_guard_all, 0644);
SGIPOOL_PARAM_DESC(guard, "Check every cache and size class for misuse (default: off)");

module_param_cb(SGIPOOL_PARAM(sample_ms), &sample_ms_ops, &sgipool_sample_ms, 0644);
SGIPOOL_PARAM_DESC(sample_ms,
		   "Guard about one allocation of each busy cache in so many milliseconds (default: KFENCE's interval)");

module_param_named(SGIPOOL_PARAM(ratelimit), sgipool_ratelimit, bool, 0644);
SGIPOOL_PARAM_DESC(ratelimit,
		   "Report each kind of mistake at most 10 times in 5 seconds (default: on)");

/* Whatever a client forgets, none of its code is called once it has gone. */
static void sgipool_forget(struct module *module)
{
	sgipool_handler_forget(module);
	sgipool_rcu_forget(module);
	/* Allocation profiling would take what awaits RCU for the module's leaks. */
	if (IS_ENABLED(CONFIG_MEM_ALLOC_PROFILING))
		sgipool_rcu_barrier();
	/* This follows that, since a destructor may make nolock calls. */
	sgipool_nolock_forget(module);
	sgipool_dropin_reap();
}

static int sgipool_module_event(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_COMING)
		sgipool_forget_callers();
	if (state == MODULE_STATE_GOING)
		sgipool_forget(module);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = sgipool_module_event };

/* Also runs after a failed start: each call copes with a part that never started. */
static void sgipool_stop(void)
{
	sgipool_dropin_stop();
	sgipool_caches_stop();
	sgipool_wake_stop();
	sgipool_slab_stop();
	sgipool_rcu_stop();
	sgipool_registry_stop();
	sgipool_reclaim_stop();
	sgipool_mode_stop();
}

static int sgipool_start(void)
{
	int err;

	if (sgipool_bypass > 0 && sgipool_guard_all) {
		pr_err("sgipool: cannot load: bypass=1 and guard=1 exclude each other\n");
		return -EINVAL;
	}
	if (sgipool_bypass < 0) {
		sgipool_bypass = !sgipool_guard_all && sgipool_blind_checker();
		if (sgipool_bypass)
			pr_info("sgipool: bypass is on, since %s cannot see pool objects; bypass=0 turns it off\n",
				sgipool_blind_checker());
	}

	if (sgipool_samples_like_kfence)
		sgipool_sample_ms = min_t(unsigned long, sgipool_peek_kfence_interval(), UINT_MAX);

	sgipool_links_start();
	sgipool_mode_start();
	err = sgipool_reclaim_start();
	if (!err)
		err = sgipool_registry_start();
	if (!err)
		err = sgipool_rcu_start();
	if (!err)
		err = sgipool_slab_start(sgipool_bypass);
	if (!err)
		err = sgipool_front_start();
	if (err) {
		pr_err("sgipool: cannot load: %pe\n", ERR_PTR(err));
		sgipool_stop();
		return err;
	}
	register_module_notifier(&module_notifier);
	register_oom_notifier(&sgipool_oom_notifier);
	sgipool_debugfs_start();
	return 0;
}

/* Parameters can be written before an init and after an exit, and a host's may allocate. */
static int __init sgipool_init(void)
{
	int err = sgipool_slab_options_start();

	if (err)
		return err;
	kernel_param_lock(THIS_MODULE);
	err = sgipool_start();
	running = !err;
	kernel_param_unlock(THIS_MODULE);
	if (err)
		sgipool_slab_options_stop();
	return err;
}

static void sgipool_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	running = false;
	sgipool_debugfs_stop();
	unregister_oom_notifier(&sgipool_oom_notifier);
	unregister_module_notifier(&module_notifier);
	sgipool_stop();
	kernel_param_unlock(THIS_MODULE);
	sgipool_slab_options_stop();
}

#ifdef __SGIPOOL_HOST
/* embed.mk gives the host's init and exit these names. It need not have either. */
int __weak __sgipool_host_init(void);
void __weak __sgipool_host_exit(void);

/* Read with READ_ONCE(): some architectures' modules cannot have a weak address in code. */
static initcall_t host_init __refdata = __sgipool_host_init;
static exitcall_t host_exit __refdata = __sgipool_host_exit;

/* The notifier hears that the host is going only after its exit, which is too late. */
static void sgipool_leave_host(void)
{
	sgipool_forget(THIS_MODULE);
	sgipool_exit();
}

static int __init sgipool_init_with_host(void)
{
	initcall_t init = READ_ONCE(host_init);
	int err = sgipool_init();

	if (err || !init)
		return err;
	err = init();
	/* To the loader, a positive result is success, and a module with only an init stays. */
	if (err < 0)
		sgipool_leave_host();
	else if (!READ_ONCE(host_exit))
		__module_get(THIS_MODULE);
	return err;
}
module_init(sgipool_init_with_host);

static void __exit sgipool_exit_with_host(void)
{
	exitcall_t exit = READ_ONCE(host_exit);

	if (exit)
		exit();
	sgipool_leave_host();
}
module_exit(sgipool_exit_with_host);

MODULE_INFO(sgipool, SGIPOOL_VERSION);
#else
module_init(sgipool_init);
module_exit(sgipool_exit);

MODULE_DESCRIPTION("Object caches and size classes with in-object free lists");
MODULE_VERSION(SGIPOOL_VERSION);
MODULE_LICENSE("GPL");
#endif
