// SPDX-License-Identifier: GPL-2.0
/*
 * The torture test. Loading the module runs it, in rounds: a second of traffic
 * and trouble, a short stampede, then a pause in which sgipool's counts must equal
 * ours. Loading fails if a check did.
 *
 * The seed fixes every thread's choices. How they interleave is up to the machine.
 */
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/random.h>
#include <linux/sched/signal.h>

#include "torture.h"

#define ROUND_MS	1000
#define PROGRESS_PERIOD	(60 * HZ)
#define MAX_COMPLAINTS	20
#define MAX_THREADS	4096

static unsigned int seconds = 10;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "How long to run (default: 10)");

static unsigned int seed;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of all choices (default: a random one)");

static unsigned int threads;
module_param(threads, uint, 0444);
MODULE_PARM_DESC(threads, "Threads that allocate and free (default: one more than CPUs)");

bool torture_hotplug = true;
module_param_named(hotplug, torture_hotplug, bool, 0444);
MODULE_PARM_DESC(hotplug, "Take CPUs off line and back (default: on)");

bool torture_pressure = true;
module_param_named(pressure, torture_pressure, bool, 0444);
MODULE_PARM_DESC(pressure, "Take all free memory now and then (default: on)");

bool torture_alone;
module_param_named(alone, torture_alone, bool, 0444);
MODULE_PARM_DESC(alone, "Nothing else has used sgipool, so check its totals too (default: off)");

char *torture_tables = "/sys/kernel/debug/sgipool";
module_param_named(tables, torture_tables, charp, 0444);
MODULE_PARM_DESC(tables, "Where sgipool's debugfs folder is mounted");

char *torture_visitor;
module_param_named(visitor, torture_visitor, charp, 0444);
MODULE_PARM_DESC(visitor, "The path of sgipool_visitor.ko, to load and unload (default: none)");

static const char *const tally_names[TALLIES] = {
	[TALLY_TASK] = "operations in tasks",
	[TALLY_SOFTIRQ] = "operations in softirqs",
	[TALLY_HARDIRQ] = "operations in hard interrupts",
	[TALLY_CROSS_CPU] = "frees on another CPU",
	[TALLY_BULK] = "operations in bulk",
	[TALLY_RCU] = "frees after RCU",
	[TALLY_REALLOC] = "reallocations",
	[TALLY_REFUSED] = "allocations refused",
	[TALLY_HANDLER] = "handler calls",
	[TALLY_OVERLAP] = "handler calls beside another",
	[TALLY_EVICT] = "evictions by RCU",
	[TALLY_DESTRUCT] = "destructor calls",
	[TALLY_QUEUED] = "waits at a limit",
	[TALLY_QUEUED_BULK] = "waits at a limit in bulk",
	[TALLY_RELIMIT] = "limits changed",
	[TALLY_NOLOCK] = "nolock calls under a raw spinlock",
	[TALLY_NMI] = "NMIs",
	[TALLY_NMI_INLINE] = "NMIs inside the inline path",
	[TALLY_RESET] = "caches reset",
	[TALLY_SHARED] = "frees of what other code allocated",
	[TALLY_SPIN] = "real-time spins",
	[TALLY_POLL] = "polls on an isolated CPU",
	[TALLY_UNLOAD] = "clients unloaded",
	[TALLY_HOTPLUG] = "CPUs taken off line",
	[TALLY_RECREATE] = "caches destroyed and created",
	[TALLY_SHRINK] = "caches shrunk",
	[TALLY_SHORTAGE] = "memory shortages",
	[TALLY_TABLE] = "tables read",
	[TALLY_AUDIT] = "audits",
	[TALLY_VALIDATE] = "heaps validated",
};

struct tallies {
	u64 of[TALLIES];
};

static struct tallies __percpu *tallies;
static atomic_t complaints;

void tally(enum tally what, unsigned int n)
{
	this_cpu_add(tallies->of[what], n);
}

static u64 total(enum tally what)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(tallies, cpu)->of[what];
	return sum;
}

/* An operation is one object allocated, reallocated or freed. */
static u64 operations(void)
{
	return total(TALLY_TASK) + total(TALLY_SOFTIRQ) + total(TALLY_HARDIRQ);
}

void complain(const char *about, const char *fmt, ...)
{
	va_list args;
	struct va_format message = { .fmt = fmt, .va = &args };

	if (atomic_inc_return(&complaints) > MAX_COMPLAINTS)
		return;
	va_start(args, fmt);
	pr_err("%s: %pV\n", about, &message);
	va_end(args);
}

/* Each call starts another sequence. */
void seed_dice(struct rnd_state *dice)
{
	static u32 sequence;

	prandom_seed_state(dice, hash_32(seed, 32) ^ hash_64(++sequence, 32));
}

int thread_launch(struct task_struct **thread, int (*fn)(void *), void *data, const char *name)
{
	struct task_struct *task = kthread_run(fn, data, "torture/%s", name);

	if (IS_ERR(task))
		return PTR_ERR(task);
	WRITE_ONCE(*thread, task);
	return 0;
}

void thread_end(struct task_struct **thread)
{
	if (*thread)
		kthread_stop(*thread);
	WRITE_ONCE(*thread, NULL);
}

static int run_round(void)
{
	int err;

	crate_allow_rcu();
	err = shared_start() ?: queue_start() ?: lookup_start() ?: poller_start() ?:
	      traffic_start() ?: relimit_start() ?: anywhere_start() ?: trouble_start();
	if (!err)
		msleep_interruptible(ROUND_MS);
	trouble_stop();
	traffic_stop();
	poller_stop();
	shared_stop();
	lookup_stop();
	queue_stop();
	relimit_stop();
	anywhere_stop();
	err = err ?: stampede();
	audit();
	return signal_pending(current) ? -EINTR : err;
}

static int run_rounds(void)
{
	u64 end = get_jiffies_64() + (u64)seconds * HZ;
	unsigned long progress = jiffies + PROGRESS_PERIOD;
	int err;

	hogs_init();
	trouble_init();
	do {
		err = run_round();
		if (time_after(jiffies, progress)) {
			pr_info("%llu operations so far\n", operations());
			progress += PROGRESS_PERIOD;
		}
	} while (!err && !atomic_read(&complaints) && time_before64(get_jiffies_64(), end));
	trouble_exit();
	targets_empty();
	audit_empty();
	return err;
}

static int verdict(int err)
{
	enum tally what;

	for (what = 0; what < TALLIES; what++)
		pr_info("%12llu %s\n", total(what), tally_names[what]);
	if (atomic_read(&complaints)) {
		pr_err("FAILED %d checks, seed=%u\n", atomic_read(&complaints), seed);
		return -EIO;
	}
	if (err)
		pr_err("stopped early (%pe), seed=%u\n", ERR_PTR(err), seed);
	else
		pr_info("passed: %llu operations, seed=%u\n", operations(), seed);
	return err;
}

static int __init torture_init(void)
{
	int err;

	if (!seconds || threads > MAX_THREADS) {
		pr_err("seconds must be 1 or more, and threads %d or fewer\n", MAX_THREADS);
		return -EINVAL;
	}
	seed = seed ?: get_random_u32();
	threads = threads ?: num_online_cpus() + 1;
	tallies = alloc_percpu(struct tallies);
	if (!tallies)
		return -ENOMEM;

	pr_info("seconds=%u threads=%u seed=%u\n", seconds, threads, seed);
	tables_init();
	err = targets_init() ?: traffic_init(threads) ?: run_rounds();
	traffic_exit();
	targets_exit();
	tables_exit();
	err = verdict(err);
	free_percpu(tallies);
	return err;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test for sgipool");
MODULE_LICENSE("GPL");
