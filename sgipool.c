// SPDX-License-Identifier: GPL-2.0
/*
 * sgipool: object caches whose free objects hold their own free list.
 *
 * The idea is the SGI STL allocator's. A free object has no use for its bytes, so
 * its first word can link it to the next free one. Objects then need no header,
 * allocation is a pop, and free is a push. Better still, a list of any length
 * changes hands by moving one pointer. That allocator had one lock, never gave
 * memory back and checked nothing; the rest of this design mends those three.
 *
 * Three tiers
 * -----------
 * A heap keeps free objects of one size, each in one of three places:
 *
 *	CPU	A list and a spare batch. The caller's inline code pops and
 *	 |	pushes with preemption off: no lock, and no atomic operation.
 *	depot	For each node, a bounded stack of full batches. It carries
 *	 |	bursts, and objects that one CPU allocates and another frees,
 *	 |	at a constant cost for each batch.
 *	pages	In blocks of one to eight, each with one owner and its own free list.
 *		Only here are objects sorted by block, which lets a block go back.
 *
 * Giving memory back
 * ------------------
 * The upper tiers and the empty pages are bounded, so a mass free returns most memory
 * by itself, a little in each call. Ageing returns the lists and batches that go unused
 * for some seconds, and the shrinker does so at once. Neither needs the list's CPU to
 * schedule anything. When the live objects grow few and scattered, their pages are
 * evacuated: what is freed there is not handed out again, and the pages run empty.
 *
 * One slow exit
 * -------------
 * The inline code calls the module when its list is empty or full, and when it finds
 * the list's gate shut. An interrupt finds that if it lands inside a pop or a push,
 * and then deals with the pages directly.
 *
 * Everything special hides behind the same exit. While a cache's mode asks for more than a
 * pop or a push, its callers get a gate that never opens. Clearing and a limit then cost
 * a quick path a few instructions, and for all else the slow path does the extra work around
 * the same tiers. So a running client can be guarded, sampled or traced, and a plain cache's
 * inline code pays for no feature. The page, never a size or a cache that the caller
 * names, says whose an object is, so a mistaken free cannot mix two caches.
 *
 * Slab memory
 * -----------
 * Pool pages need a promise: that sgipool sees each free. Without it, and for what they
 * cannot provide, memory comes from the slab allocator: large objects, charged or DMA
 * memory, the last attempt when no page is to be had, and all of a drop-in client's. It
 * takes one route, through a rack. A rack keeps free slab objects in arrays, behind the
 * same kind of gate, and ages and shrinks by the same code as a heap. Only the slab
 * allocator uses the kernel's emergency reserves.
 *
 * The layers
 * ----------
 * Each calls only those below it, and has a header with its structures and locks.
 *
 *	core/dropin/	what the drop-in header puts in place of the kernel's calls
 *	core/api/	single and bulk calls, realloc, arrays, debugfs
 *	core/cache/	modes, the quick and slow paths, limits, handlers, RCU, tracing
 *	core/slab/	racks: the route to the slab allocator and back
 *	core/debug/	guard and reports
 *	core/heap/	the three tiers, which know nothing of caches
 *	core/store/	ageing, the shrinker and hotplug, for heaps and racks alike
 *
 * Glossary
 * --------
 *	adopt		to put a cache of ours in front of a drop-in client's kmem_cache
 *	ageing		the periodic return of memory that has gone unused
 *	batch		a list that moves between tiers as one pointer
 *	block		1, 2, 4 or 8 pages that are divided into objects together
 *	cache		what a client allocates from: a plain heap, and a guarded one
 *			on demand, or no heap if the slab allocator backs it
 *	charge		to count an object against its cache's limit
 *	class		one of the front end's 16 caches, for 8 to 128 bytes
 *	copy		sgipool.ko, or the sgipool inside one host
 *	credit		a CPU's share of the room under a limit
 *	direct		sent to a rack with nothing but a count
 *	dormant		not started yet, or stopped
 *	drain		to return a list's objects to their pages
 *	evacuate	to keep a sparse block's freed objects from being reused
 *	evict		to throw something out to make room
 *	front end	sgipool_alloc() and its like: the classes, and kmalloc() above them
 *	gate		the word that says whose a CPU's list is, or that it is in use
 *	guard		red zones, poison and history for each object
 *	holder		the function that allocated a live, guarded object
 *	home		the nearest node with memory
 *	host		a module that has a copy of sgipool compiled into it
 *	inbox		a node's objects that are on their way back to their pages
 *	kick		to wake a limit's waiters, so that they ask the handler again
 *	live		allocated, and not yet freed
 *	magazine	an array of free slab objects
 *	mode		the word that says what a cache needs beyond a pop and a push
 *	nolock		a call that takes no lock, and so works in any context
 *	orphan		a page that a destroyed cache left behind with a leak in it
 *	owner		one heap's share of one node, which its pages there point to
 *	park		to close a gate from another CPU, until its own CPU next needs it
 *	pass on		to hand a call to the slab allocator as it is
 *	pool page	a page of a heap
 *	quick path	a pop or a push in the module, with the little that some modes add
 *	rack		the magazines in front of one kmem_cache
 *	refill, spill	a batch coming to a CPU's list, and leaving it
 *	release		to give an empty page to the page allocator
 *	remote list	a CPU's objects of another node
 *	reserve		objects set aside for when memory is short
 *	reset		to free all of a cache's objects at once
 *	sample		a guarded object that stands for a period's plain ones
 *	shed		to give a rack's objects back during a mass free
 *	sort		to move each object of a list to its own block's list
 *	stash		free objects in an array without a lock, for nolock calls
 *	store		a heap or a rack
 *	stranded	a list of a remote node, which only interrupts have used of late
 *	stray		a pool object that reaches the kernel's own kfree()
 *	sweep		to go through all the blocks of a heap, for a reset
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
		   "Take all memory from the slab allocator (default: on with KASAN, KMSAN, kmemleak or debugobjects)");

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
