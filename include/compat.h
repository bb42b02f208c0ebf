/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that differs between kernel versions, configurations and
 * architectures. Distributions backport, so each test asks what the kernel's
 * headers declare, and none asks for its version.
 *
 * Clients see the first part. The second is for sgipool's own sources.
 */
#ifndef _SGIPOOL_COMPAT_H
#define _SGIPOOL_COMPAT_H

#include <linux/mm.h>
#include <linux/slab.h>

#ifdef CONFIG_SLOB
#error "sgipool needs a slab allocator whose kfree() takes any slab object"
#endif

/* The page of an address in the linear map. */
#ifdef CONFIG_X86_64
/* virt_to_page() spends five more instructions here on kernel image addresses. */
#define __sgipool_page(p)	pfn_to_page(((unsigned long)(p) - PAGE_OFFSET) >> PAGE_SHIFT)
#else
#define __sgipool_page(p)	virt_to_page(p)
#endif

/*
 * Where much of the range from PAGE_OFFSET to the end of memory holds no object, a damaged link
 * may well lead there. One that changes any of these bits of an address gets a closer look.
 */
#ifndef CONFIG_64BIT
/* That range is a fifth of all numbers. */
#define __SGIPOOL_FAR_BITS	PAGE_MASK
#elif defined(CONFIG_ARM64)
/*
 * Memory may start far above PAGE_OFFSET: KASLR moves it, and so does a CPU with fewer address
 * bits than the kernel allows. Few sound links leave their own terabyte.
 */
#define __SGIPOOL_FAR_BITS	((BIT(VA_BITS) - 1) & ~(BIT(40) - 1))
#else
#define __SGIPOOL_FAR_BITS	0UL
#endif

/* 6.1 marks GFP_ATOMIC with a bit of its own. */
#define __SGIPOOL_GFP_URGENT	(GFP_ATOMIC & ~__GFP_KSWAPD_RECLAIM)

#ifdef __SGIPOOL_CORE

#include <linux/cpuset.h>
#include <linux/mempolicy.h>
#include <linux/prefetch.h>
#include <linux/sched/isolation.h>
#include <linux/shrinker.h>
#include <linux/stackdepot.h>
#include <linux/stacktrace.h>
#include <linux/swap.h>
#include <linux/workqueue.h>

#include "copy.h"
#include "probe.h"

/*
 * A page type that the kernel does not use, by its number. A type used to be a cleared bit, and
 * is now a value of the top byte, from 0xf0 up.
 */
#ifdef PageType
#define SGIPOOL_PAGE_TYPE(number)	(0xffe0ffffU | (number) << 16)
#else
#define SGIPOOL_PAGE_TYPE(number)	(0xe0000000U | (number) << 16)
#endif

/* __sgipool_count() adds to a per-CPU counter, from any context. */
#if defined(CONFIG_UML) && defined(CONFIG_64BIT)
/* On UML a this_cpu operation masks interrupts, which takes two system calls. */
#define __sgipool_count(counter, n)	atomic_long_add(n, (atomic_long_t *)raw_cpu_ptr(&(counter)))
#else
#define __sgipool_count(counter, n)	this_cpu_add(counter, n)
#endif

/* UML makes smp_load_acquire() a full fence, though its host is an x86, which needs none. */
#if defined(CONFIG_UML) && defined(CONFIG_X86_64)
#define sgipool_load_acquire(p)	({ unsigned long __value = READ_ONCE(*(p)); barrier(); __value; })
#else
#define sgipool_load_acquire(p)	smp_load_acquire(p) /* its user names the release */
#endif

typedef unsigned long sgipool_shrink_fn(struct shrinker *shrinker, struct shrink_control *control);

/* sgipool_shrinker_create() registers a NUMA-aware shrinker, or returns NULL. */
#ifdef SHRINKER_ALLOCATED
#define sgipool_shrinker_free		shrinker_free

static inline struct shrinker *sgipool_shrinker_create(sgipool_shrink_fn *count,
						       sgipool_shrink_fn *scan)
{
	struct shrinker *shrinker = shrinker_alloc(SHRINKER_NUMA_AWARE, SGIPOOL_COPY);

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	shrinker_register(shrinker);
	return shrinker;
}
#else
static inline struct shrinker *sgipool_shrinker_create(sgipool_shrink_fn *count,
						       sgipool_shrink_fn *scan)
{
	struct shrinker *shrinker = kmalloc(sizeof(*shrinker), GFP_KERNEL);

	if (!shrinker)
		return NULL;
	*shrinker = (struct shrinker){ .count_objects = count, .scan_objects = scan,
				       .seeks = DEFAULT_SEEKS, .flags = SHRINKER_NUMA_AWARE };
	if (!register_shrinker(shrinker, SGIPOOL_COPY))
		return shrinker;
	kfree(shrinker);
	return NULL;
}

static inline void sgipool_shrinker_free(struct shrinker *shrinker)
{
	if (shrinker)
		unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

SGIPOOL_PROBE(SGIPOOL_HAVE_CPU_IS_ISOLATED, bool, cpu_is_isolated, int cpu);

/* Whether a CPU was set aside by isolcpus, nohz_full or, on newer kernels, a cpuset. */
static inline bool sgipool_cpu_is_isolated(int cpu)
{
	if (SGIPOOL_HAVE_CPU_IS_ISOLATED)
		return cpu_is_isolated(cpu);
	return !housekeeping_cpu(cpu, HK_TYPE_DOMAIN) || !housekeeping_cpu(cpu, HK_TYPE_TICK);
}

SGIPOOL_PROBE(SGIPOOL_HAVE_ACCOUNT_RECLAIMED, void, mm_account_reclaimed_pages,
	      unsigned long pages);

/* Kernels without that function keep the count in the first member, under either name. */
static inline void sgipool_credit_reclaim(unsigned long pages)
{
	if (SGIPOOL_HAVE_ACCOUNT_RECLAIMED)
		mm_account_reclaimed_pages(pages);
	else if (current->reclaim_state)
		*(unsigned long *)current->reclaim_state += pages;
}

#if defined(CONFIG_UML) && defined(CONFIG_64BIT)
/* UML's prefetchw() compiles to nothing. A 64-bit CPU without the instruction ignores it. */
#define sgipool_prefetchw(p)		asm volatile("prefetchw (%0)" : : "r" (p))
#else
#define sgipool_prefetchw(p)		prefetchw(p)
#endif

#ifdef CONFIG_NUMA
/*
 * The nearest node that has memory for the kernel. numa_mem_id() will not do:
 * on x86 it answers with the CPU's own node even if that has none.
 */
static inline int sgipool_nearest_memory(int nid)
{
	struct zoneref *ref = node_zonelist(nid, GFP_KERNEL)->_zonerefs;

	while (ref->zone && zonelist_zone_idx(ref) > ZONE_NORMAL)
		ref++;
	if (!ref->zone)
		return nid;
	return zonelist_node_idx(ref);
}

/* Whether the caller's cpuset and memory policy, if it is a task, allow a node. */
static inline bool sgipool_task_may_use(int nid)
{
	struct mempolicy *policy = current->mempolicy;

	/* A cpuset that changes meanwhile gives either answer. */
	return !in_task() || data_race(node_isset(nid, cpuset_current_mems_allowed) &&
		(!policy || policy->mode != MPOL_BIND || node_isset(nid, policy->nodes)));
}

/* Whether the caller's new pages may have to come from another node than @home. */
static inline bool sgipool_task_has_policy(int home)
{
	return nr_online_nodes > 1 && in_task() &&
	       (current->mempolicy || !sgipool_task_may_use(home));
}
#else
#define sgipool_task_may_use(nid)	true
#define sgipool_task_has_policy(home)	false
#define sgipool_nearest_memory(nid)	0
#endif

/* The page allocator used to wake kswapd whatever the flags. This macro came after the fix. */
#ifdef STACK_DEPOT_FLAG_CAN_ALLOC
#define SGIPOOL_ANY_PAGE_MAY_WAKE_KSWAPD	false
#else
#define SGIPOOL_ANY_PAGE_MAY_WAKE_KSWAPD	true
#endif

#ifdef CONFIG_STACKDEPOT
#define sgipool_stack_init		stack_depot_init
#define sgipool_stack_print		stack_depot_print

static __always_inline depot_stack_handle_t sgipool_stack_save(gfp_t gfp)
{
	unsigned long frames[16];

	return stack_depot_save(frames, stack_trace_save(frames, ARRAY_SIZE(frames), 0), gfp);
}
#else
static inline int sgipool_stack_init(void) { return 0; }
static inline void sgipool_stack_print(depot_stack_handle_t stack) { }
static inline depot_stack_handle_t sgipool_stack_save(gfp_t gfp) { return 0; }
#endif

#ifdef CONFIG_RCU_LAZY
#define sgipool_call_rcu_soon		call_rcu_hurry
#else
#define sgipool_call_rcu_soon		call_rcu
#endif

/* The rest is the slab allocator: what its pages show, and the calls that we stand in for. */

/* Not 0 if the slab that begins with @page has a cgroup or an allocation tag for each object. */
#if defined(CONFIG_MEMCG)
#define sgipool_slab_extensions(page)	data_race((page)->memcg_data) /* only ever set */
#elif defined(CONFIG_SLAB_OBJ_EXT)
#define sgipool_slab_extensions(page)	data_race((page)->_unused_slab_obj_exts) /* the same */
#else
#define sgipool_slab_extensions(page)	0
#endif

/* With cgroups, KFENCE used to give each of its slabs such extensions from the start. */
#ifdef kmalloc_nolock
#define SGIPOOL_KFENCE_HAS_EXTENSIONS	false
#else
#define SGIPOOL_KFENCE_HAS_EXTENSIONS	IS_ENABLED(CONFIG_MEMCG)
#endif

/* The slab allocator marks a slab from the emergency reserves with this flag. */
#define SGIPOOL_SLAB_RESERVE_FLAG	BIT(PG_active)

/* A page's flags are its first word, whatever type that has. */
#define sgipool_page_flags(page)	data_race(*(unsigned long *)(page))

/* A slab's node as sgipool_node_bits() gives it, and the flag above if the slab has that. */
#ifdef NODE_NOT_IN_PAGE_FLAGS
#define sgipool_node_bits(nid)		((unsigned long)(nid) << (PG_active + 1))
#define sgipool_slab_node_and_reserve(page) \
	(sgipool_node_bits(page_to_nid(page)) | \
	 (sgipool_page_flags(page) & SGIPOOL_SLAB_RESERVE_FLAG))
#else
#define sgipool_node_bits(nid)		((unsigned long)(nid) << NODES_PGSHIFT)
#define sgipool_slab_node_and_reserve(page) \
	(sgipool_page_flags(page) & (sgipool_node_bits(NODES_MASK) | SGIPOOL_SLAB_RESERVE_FLAG))
#endif

#ifdef CONFIG_KFENCE
#define sgipool_peek_kfence_interval()	READ_ONCE(kfence_sample_interval)
#define sgipool_kfence_pool()		READ_ONCE(__kfence_pool)
#else
#define sgipool_peek_kfence_interval()	0
#define sgipool_kfence_pool()		NULL
#endif

/* Newer kernels tag a call only while profiling is on. Older ones hide from modules if it is. */
#ifdef CONFIG_MEM_ALLOC_PROFILING
#define sgipool_call_is_tagged()	(current->alloc_tag)
#else
#define sgipool_call_is_tagged()	false
#endif

/* With allocation profiling, each call became a macro that sets a tag around a function. */
#ifdef kmalloc_node
#define sgipool_noprof(function)	function##_noprof
#else
#define sgipool_noprof(function)	function
#endif

/* Gives such a function a tag of ours, unless the client has set its own. */
#ifdef CONFIG_MEM_ALLOC_PROFILING
#define sgipool_alloc_hooks(call)	(current->alloc_tag ? (call) : alloc_hooks(call))
#else
#define sgipool_alloc_hooks(call)	call
#endif

/* A harmless flag does not keep a cache from being pooled. SLUB ignores SLAB_MEM_SPREAD. */
#ifdef SLAB_NO_MERGE
#define SGIPOOL_SLAB_NO_MERGE		SLAB_NO_MERGE
#define SGIPOOL_SLAB_HARMLESS		SLAB_NO_MERGE
#define SGIPOOL_NO_MERGE_HIDES		false
#else
/* This flag prevents merging too, but it hides a cache from kmemleak and from slab_debug=U. */
#define SGIPOOL_SLAB_NO_MERGE		SLAB_NOLEAKTRACE
#define SGIPOOL_SLAB_HARMLESS		SLAB_MEM_SPREAD
#define SGIPOOL_NO_MERGE_HIDES		true
#endif

/* The functions behind a kmalloc() of a constant size, which has chosen its cache already. */
#ifdef DECL_BUCKET_PARAMS
#define sgipool_kmalloc_from		__kmalloc_cache_noprof
#define sgipool_kmalloc_node_from	__kmalloc_cache_node_noprof
#else
#define sgipool_kmalloc_from		sgipool_noprof(kmalloc_trace)
#define sgipool_kmalloc_node_from	sgipool_noprof(kmalloc_node_trace)
#endif

/*
 * What the functions behind kmalloc() take in place of a size: later a set of buckets too,
 * and then a token that names the caller's partition. sgipool_partition_here() is for such a
 * function, and sgipool_partition_of() for one that has only the address of its @caller.
 */
#if defined(DECL_TOKEN_PARAMS)
#define SGIPOOL_PARTITIONS		(KMALLOC_PARTITION_CACHES_NR + 1)
#define SGIPOOL_SIZE_PARAMS(size)	DECL_TOKEN_PARAMS(size, token)
#define SGIPOOL_SIZE_ARGS(size)		PASS_TOKEN_PARAMS(size, token)
#define SGIPOOL_BUCKET_PARAMS(size, b)	DECL_KMALLOC_PARAMS(size, b, token)
#define SGIPOOL_BUCKET_ARGS(size, b)	PASS_KMALLOC_PARAMS(size, b, token)
#define sgipool_partition_here()	kmalloc_type(0, PASS_TOKEN_PARAM(token))
#ifdef CONFIG_KMALLOC_PARTITION_RANDOM
#define sgipool_partition_of(caller)	kmalloc_type(0, (kmalloc_token_t){ caller })
#else
#define sgipool_partition_of(caller)	0
#endif
#else
#define SGIPOOL_SIZE_PARAMS(size)	size_t size
#define SGIPOOL_SIZE_ARGS(size)		size
#ifdef DECL_BUCKET_PARAMS
#define SGIPOOL_BUCKET_PARAMS		DECL_BUCKET_PARAMS
#define SGIPOOL_BUCKET_ARGS		PASS_BUCKET_PARAMS
#else
#define SGIPOOL_BUCKET_PARAMS(size, b)	size_t size
#define SGIPOOL_BUCKET_ARGS(size, b)	size
#endif
#ifdef RANDOM_KMALLOC_CACHES_NR
#define SGIPOOL_PARTITIONS		(RANDOM_KMALLOC_CACHES_NR + 1)
#define sgipool_partition_of(caller)	kmalloc_type(0, caller)
#else
#define SGIPOOL_PARTITIONS		1
#define sgipool_partition_of(caller)	0
#endif
#define sgipool_partition_here()	sgipool_partition_of(_RET_IP_)
#endif

#ifdef DECL_BUCKET_PARAMS
#define sgipool_buckets			PASS_BUCKET_PARAM
#else
#define sgipool_buckets(b)		NULL
#endif

/* kmalloc_node(), for which trace events and the slab allocator's own checks name @caller. */
#ifdef kmalloc_node
#define sgipool_kmalloc_for		kmalloc_node_track_caller_noprof
#else
#define sgipool_kmalloc_for		__kmalloc_node_track_caller
#endif

SGIPOOL_PROBE(SGIPOOL_HAVE_KVFREE_ATOMIC, void, kvfree_atomic, const void *p);
SGIPOOL_PROBE(SGIPOOL_HAVE_KVFREE_RCU_BARRIER, void, kvfree_rcu_barrier, void);

/* The barrier alone was backported. kmem_cache_destroy() came to call it with this macro. */
#ifdef kmem_cache_create
#define SGIPOOL_HAVE_KMEM_CACHE_ARGS
#define SGIPOOL_SLAB_AWAITS_KFREE_RCU	SGIPOOL_HAVE_KVFREE_RCU_BARRIER
#else
#define SGIPOOL_SLAB_AWAITS_KFREE_RCU	false
#endif

/* Later kernels give kfree_rcu() a head of one word. */
#ifdef kfree_rcu_nolock
#define sgipool_kfree_rcu_head_is_whole()	(sizeof(struct kvfree_rcu_head) > sizeof(long))
#else
#define sgipool_kfree_rcu_head_is_whole()	true
#endif

/* A count, and later a bool. */
#ifdef kmem_cache_alloc_bulk
#define sgipool_bulk_result_t		typeof(kmem_cache_alloc_bulk_noprof(NULL, 0, 0, NULL))
#else
#define sgipool_bulk_result_t		int
#endif

#ifndef kvrealloc_node_align
#define sgipool_kvrealloc_function	sgipool_noprof(kvrealloc)

/* kvrealloc() once took the old size too. */
typedef void *sgipool_old_kvrealloc(const void *p, size_t old, size_t size, gfp_t gfp);
typedef void *sgipool_new_kvrealloc(const void *p, size_t size, gfp_t gfp);

#define SGIPOOL_KVREALLOC_IS_OLD __same_type(sgipool_kvrealloc_function, sgipool_old_kvrealloc)

static_assert(SGIPOOL_KVREALLOC_IS_OLD ||
	      __same_type(sgipool_kvrealloc_function, sgipool_new_kvrealloc));

static __always_inline void *sgipool_kvrealloc(const void *p, size_t old, size_t size, gfp_t gfp)
{
	sgipool_old_kvrealloc *with = sgipool_if_type(sgipool_old_kvrealloc,
						      sgipool_kvrealloc_function);
	sgipool_new_kvrealloc *without = sgipool_if_type(sgipool_new_kvrealloc,
							 sgipool_kvrealloc_function);

	if (SGIPOOL_KVREALLOC_IS_OLD)
		return with(p, old, size, gfp);
	return without(p, size, gfp);
}
#endif

#endif /* __SGIPOOL_CORE */
#endif /* _SGIPOOL_COMPAT_H */
