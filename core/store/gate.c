// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a CPU's objects from it. include/fast.h says how a gate is open or shut. It can
 * also be parked, and then holds its open value without __SGIPOOL_OPEN.
 *
 *	       ageing, from any CPU             ageing, a grace period later
 *	open  ----------------------->  parked  ---------------------------->  drained,
 *	      <-----------------------                                         and parked
 *	       the CPU's next slow call
 *
 * That is how an unused list is drained without disturbing its CPU. A call that read the
 * gate just before it was parked goes on, and overwrites it. But such a call has preemption
 * off, so it ends before the grace period does. A gate that is still parked then can be
 * entered only by cmpxchg(), which its CPU and ageing both use.
 *
 * A CPU is in its store's mask from unparking its gate until that is drained and parked. So all
 * other CPUs have no objects, and background work need not look at them.
 */
#include "store.h"

/* How often to interrupt a CPU that keeps being caught inside a call. */
#define IPI_TRIES	8

/* Shuts the gate if it still holds @seen. Its barrier pairs with the releases below. */
static bool gate_seize(unsigned long *gate, unsigned long seen)
{
	unsigned long shut = (unsigned long)gate;

	return seen != shut && cmpxchg(gate, seen, shut) == seen;
}

/* For the gate's own CPU, which has found the value @parked in it. Shuts it, if it can. */
bool sgipool_gate_unpark(struct sgipool_store *store, unsigned long *gate, unsigned long parked)
{
	lockdep_assert_preemption_disabled();
	if (!gate_seize(gate, parked))
		return false;
	if (!cpumask_test_cpu(smp_processor_id(), store->cpus))
		cpumask_set_cpu(smp_processor_id(), store->cpus);
	/* Pairs with smp_store_mb() in reclaim_age(). A quiet store becomes active before idle. */
	smp_mb();
	if (READ_ONCE(store->activity) != SGIPOOL_QUIET)
		sgipool_age_later(store);
	return true;
}

/* Drains a CPU and parks its gate at home, if that still holds @seen. */
static bool gate_drain(struct sgipool_store *store, int cpu, unsigned long seen)
{
	struct sgipool_drain drain = { .store = store, .nid = NUMA_NO_NODE };
	unsigned long *gate = per_cpu_ptr(store->gates, cpu);

	scoped_guard(raw_spinlock, &store->drain_lock) {
		if (!gate_seize(gate, seen))
			return false;
		store->ops->detach(&drain, cpu);
		cpumask_clear_cpu(cpu, store->cpus);
		/* Pairs with cmpxchg() in gate_seize(), which must see the empty lists. */
		smp_store_release(gate, store->ops->rehome(store, cpu));
		store->ops->defer(&drain);
	}
	return true;
}

/*
 * Parks an open gate, and drains one that has stayed parked. A grace period must pass
 * between two calls. Returns whether the CPU needs another.
 */
bool sgipool_gate_age(struct sgipool_store *store, int cpu)
{
	unsigned long *gate = per_cpu_ptr(store->gates, cpu);
	unsigned long seen = READ_ONCE(*gate);

	if (seen & __SGIPOOL_OPEN) {
		cmpxchg(gate, seen, seen & ~__SGIPOOL_OPEN);
		return true;
	}
	return !gate_drain(store, cpu, seen);
}

/* For a CPU that is offline, or a store that nobody uses any more. */
void sgipool_drain_unused(struct sgipool_store *store, int cpu)
{
	/* Only ageing can change the gate meanwhile. */
	while (!gate_drain(store, cpu, READ_ONCE(*per_cpu_ptr(store->gates, cpu))))
		cpu_relax();
}

static void gate_drain_here(void *data)
{
	struct sgipool_drain *drain = data;
	unsigned long *gate = this_cpu_ptr(drain->store->gates);
	unsigned long seen = READ_ONCE(*gate);

	if (!gate_seize(gate, seen))
		return;
	drain->store->ops->detach(drain, smp_processor_id());
	drain->done = true;
	/* Open or parked, the gate goes back as it was. Pairs with cmpxchg() in gate_seize(). */
	smp_store_release(gate, seen);
}

/* Drains this CPU, from any context, unless that has interrupted a call. */
void sgipool_drain_here(struct sgipool_store *store)
{
	struct sgipool_drain drain = { .store = store, .nid = NUMA_NO_NODE };

	guard(preempt)();
	/* We may have interrupted the lock's holder, too. */
	if (!store->ops->length(store, smp_processor_id(), NUMA_NO_NODE) ||
	    !raw_spin_trylock(&store->drain_lock))
		return;
	gate_drain_here(&drain);
	store->ops->defer(&drain);
	raw_spin_unlock(&store->drain_lock);
}

/*
 * Drains a CPU's objects of node @nid, or with NUMA_NO_NODE all, at once. It needs no help
 * from that CPU's scheduler. Returns false if the CPU was always caught inside a call.
 */
bool sgipool_drain_by_ipi(struct sgipool_store *store, int cpu, int nid)
{
	struct sgipool_drain drain = { .store = store, .nid = nid };

	for (int i = 0; i < IPI_TRIES && !drain.done; i++) {
		if (!store->ops->length(store, cpu, nid))
			return true;
		scoped_guard(raw_spinlock, &store->drain_lock) {
			smp_call_function_single(cpu, gate_drain_here, &drain, true);
			store->ops->defer(&drain);
		}
	}
	return drain.done;
}

/* How many of a node's objects reclaim may fetch from a CPU. An isolated one gets no IPI. */
unsigned int sgipool_drainable(struct sgipool_store *store, int cpu, int nid)
{
	if (sgipool_cpu_is_isolated(cpu))
		return 0;
	return store->ops->length(store, cpu, nid);
}
