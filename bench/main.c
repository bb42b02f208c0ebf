// SPDX-License-Identifier: GPL-2.0
/*
 * Measures sgipool against the slab allocator while it is being loaded, and logs
 * the samples for scripts/bench --read:
 *
 *	run MEASURE KERNEL-RELEASE INIT-ON-ALLOC
 *	row WORKLOAD SIZE SIDE OPERATIONS SAMPLE...
 *	path WORKLOAD SIZE SIDE OPERATIONS SAMPLE...
 *
 * A sample is in nanoseconds or cycles. For memory there are up to two, in bytes:
 * what is held at once, and after the wait.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "bench.h"

#define MAX_ROUNDS	31
#define MAX_NAMES	96
#define MAX_TEXT	SZ_1M

#define refuse(...)	({ pr_err(__VA_ARGS__); -EINVAL; })

#define for_each_workload(workload) \
	for ((workload) = workloads; (workload); (workload) = next_workload(workload))

enum measure { TIME, INSTRUCTIONS, MEMORY };

static const char *const measure_names[] = { "time", "instructions", "memory" };
static const char *const side_names[SIDES] = {
	[SIDE_TYPED] = "typed",
	[SIDE_CACHE] = "sgipool_cache",
	[SIDE_KMEM] = "kmem_cache",
	[SIDE_TUNED] = "tuned",
	[SIDE_MEMPOOL] = "mempool",
	[SIDE_OBJPOOL] = "objpool",
	[SIDE_FRONT] = "sgipool_alloc",
	[SIDE_KMALLOC] = "kmalloc",
	[SIDE_EMPTY] = "empty",
};

static char *measure_name = "time";
module_param_named(measure, measure_name, charp, 0);
MODULE_PARM_DESC(measure, "time (default), memory, or instructions (under QEMU's -icount only)");

static char *picked_workloads[MAX_NAMES];
static unsigned int nr_workloads;
module_param_array_named(workload, picked_workloads, charp, &nr_workloads, 0);
MODULE_PARM_DESC(workload, "the workloads to run (default: all)");

static char *picked_sides[SIDES];
static unsigned int nr_sides;
module_param_array_named(side, picked_sides, charp, &nr_sides, 0);
MODULE_PARM_DESC(side, "of typed,sgipool_cache,kmem_cache,tuned,mempool,objpool,sgipool_alloc,kmalloc,empty (default: all)");

static unsigned int sizes[] = { 16, 56, 128, 256 };
static unsigned int nr_sizes = ARRAY_SIZE(sizes);
module_param_array_named(size, sizes, uint, &nr_sizes, 0);
MODULE_PARM_DESC(size, "of 16,56,128,256 (default: all)");

static unsigned int cpus[2];
static unsigned int nr_cpus;
module_param_array(cpus, uint, &nr_cpus, 0);
MODULE_PARM_DESC(cpus, "the one or two CPUs to run on (default: the first two)");

static unsigned int rounds = 9;
module_param(rounds, uint, 0);
MODULE_PARM_DESC(rounds, "samples of each row, 1 to 31 (default: 9)");

static unsigned int wait;
module_param(wait, uint, 0);
MODULE_PARM_DESC(wait, "weigh memory again after this many seconds (default: 0, do not)");

static char *text_path = "/usr/share/common-licenses/GPL-3";
module_param_named(text, text_path, charp, 0);
MODULE_PARM_DESC(text, "the example client indexes this file's first MiB (default: Debian's GPL 3)");

static int measure;
static unsigned long sides;
/* What every run starts as. */
static struct run blank;

struct row {
	struct run run;
	s64 samples[MAX_ROUNDS];
	unsigned int nr_samples;
};

static const struct workload *next_workload(const struct workload *workload)
{
	if (workload[1].name)
		return workload + 1;
	return workload->calls ? NULL : paths;
}

static void log_row(const struct workload *workload, const struct row *row)
{
	static char text[MAX_ROUNDS * 22];
	unsigned int i, length = 0;

	for (i = 0; i < row->nr_samples; i++)
		length += scnprintf(text + length, sizeof(text) - length, " %lld", row->samples[i]);
	pr_info("%s %s %u %s %llu%s\n", workload->calls ? "path" : "row", workload->name,
		row->run.size, side_names[row->run.side], measure == MEMORY ? 1 : row->run.ops,
		text);
}

/* In one round, every side gets the same random numbers. */
static int run_once(const struct workload *workload, struct run *run, unsigned int round)
{
	int err = run->cache ? 0 : side_open(run);

	if (err)
		return err;
	prandom_seed_state(&run->random, round);
	run->ops = 0;
	run->cost = 0;
	cond_resched();
	workload->run(run);
	if (run->failed)
		return -ENOMEM;
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int sample(const struct workload *workload, struct row *row, unsigned int round)
{
	int err = run_once(workload, &row->run, round);

	side_release(&row->run);
	if (workload->fresh)
		side_close(&row->run);
	if (round)
		row->samples[row->nr_samples++] = row->run.cost;
	return err;
}

/* Round 0 warms the caches up, and is not kept. Each round starts with another side. */
static int take_turns(const struct workload *workload, struct row *rows, unsigned int n)
{
	unsigned int last = workload->lengthy ? DIV_ROUND_UP(rounds, 3) : rounds;
	unsigned int round, i;
	int err = 0;

	for (round = workload->fresh; round <= last && !err; round++)
		for (i = 0; i < n && !err; i++)
			err = sample(workload, &rows[(round + i) % n], round);
	return err;
}

static int weigh(const struct workload *workload, struct row *row)
{
	long before;
	int err;

	/* Let what was freed earlier arrive. */
	rcu_barrier();
	msleep(wait ? wait * MSEC_PER_SEC : 50);
	before = system_free_bytes();
	err = run_once(workload, &row->run, 0);
	if (!workload->weighs_live)
		side_release(&row->run);
	row->samples[row->nr_samples++] = before - system_free_bytes();
	if (wait && !err) {
		ssleep(wait);
		row->samples[row->nr_samples++] = before - system_free_bytes();
	}
	side_release(&row->run);
	side_close(&row->run);
	return err;
}

static int measure_rows(const struct workload *workload, unsigned int size)
{
	unsigned long mask = sides & workload->sides;
	static struct row rows[SIDES];
	unsigned int side, i, n = 0;
	int err = 0;

	for_each_set_bit(side, &mask, SIDES) {
		rows[n] = (struct row){ .run = blank };
		rows[n].run.side = side;
		rows[n].run.size = size;
		if (workload->calls)
			rows[n].run.calls = side == SIDE_CACHE ? workload->calls : &slub_calls;
		rows[n].run.recipe = &workload->recipe;
		rows[n++].run.loops = loops_for(side, size);
	}
	if (measure == MEMORY)
		for (i = 0; i < n && !err; i++)
			err = weigh(workload, &rows[i]);
	else
		err = take_turns(workload, rows, n);
	for (i = 0; i < n; i++) {
		side_close(&rows[i].run);
		if (!err)
			log_row(workload, &rows[i]);
	}
	if (err)
		pr_err("%s stopped: %pe\n", workload->name, ERR_PTR(err));
	return err;
}

static bool is_wanted(const struct workload *workload)
{
	if ((workload->weighs_live && measure != MEMORY) || (workload->two_cpus && nr_cpus < 2))
		return false;
	if ((workload->two_nodes && far_cpu() >= nr_cpu_ids) ||
	    (workload->counts_all && (measure != INSTRUCTIONS || num_online_cpus() > 1 ||
				      !BENCH_CAN_COUNT_ALL)))
		return false;
	if (!nr_workloads)
		return !workload->by_name && (measure == INSTRUCTIONS || !workload->single_call);
	return match_string((const char **)picked_workloads, nr_workloads, workload->name) >= 0;
}

static int read_text(void)
{
	struct file *file = filp_open(text_path, O_RDONLY | O_NONBLOCK, 0);
	ssize_t size = PTR_ERR_OR_ZERO(file);
	loff_t pos = 0;

	if (!size) {
		if (S_ISREG(file_inode(file)->i_mode))
			size = kernel_read(file, blank.text, MAX_TEXT, &pos);
		fput(file);
	}
	if (size <= 0)
		return refuse("cannot read '%s': set text= to a file with some text\n", text_path);
	blank.text_size = size;
	return 0;
}

static int measure_all(void)
{
	const struct workload *workload;
	unsigned int i;
	int err = 0;

	for_each_workload(workload)
		if (workload->needs_text && is_wanted(workload))
			err = read_text();
	if (err)
		return err;
	pr_info("run %s %s %d\n", measure_name, utsname()->release, want_init_on_alloc(0));
	for_each_workload(workload) {
		if (err || !is_wanted(workload))
			continue;
		if (workload->one_size)
			err = measure_rows(workload, workload->size);
		else if (workload->sizes)
			for (i = 0; workload->sizes[i] && !err; i++)
				err = measure_rows(workload, workload->sizes[i]);
		else
			for (i = 0; i < nr_sizes && !err; i++)
				err = measure_rows(workload, sizes[i]);
	}
	return err;
}

static int check_names(void)
{
	const struct workload *workload;
	unsigned int i;
	int side;

	measure = match_string(measure_names, ARRAY_SIZE(measure_names), measure_name);
	if (measure < 0)
		return refuse("there is no measure '%s'\n", measure_name);
	for (i = 0; i < nr_workloads; i++) {
		for_each_workload(workload)
			if (!strcmp(workload->name, picked_workloads[i]))
				break;
		if (!workload)
			return refuse("there is no workload '%s'\n", picked_workloads[i]);
	}
	sides = nr_sides ? 0 : ALL_SIDES | POOL_SIDES;
	for (i = 0; i < nr_sides; i++) {
		side = match_string(side_names, SIDES, picked_sides[i]);
		if (side < 0)
			return refuse("there is no side '%s'\n", picked_sides[i]);
		sides |= BIT(side);
	}
	if (!BENCH_HAS_SHEAVES)
		sides &= ~BIT(SIDE_TUNED);
	if (!BENCH_HAS_OBJPOOL)
		sides &= ~BIT(SIDE_OBJPOOL);
	/* A typed pool has the memory of any other cache. */
	if (measure == MEMORY)
		sides &= ~(BIT(SIDE_EMPTY) | BIT(SIDE_TYPED) | POOL_SIDES);
	return 0;
}

static int check_numbers(void)
{
	unsigned int i;

	if (!rounds || rounds > MAX_ROUNDS)
		return refuse("rounds must be 1 to %d\n", MAX_ROUNDS);
	if (wait > 60)
		return refuse("wait must be 60 seconds at most\n");
	for (i = 0; i < nr_sizes; i++)
		if (sizes[i] == MIXED || !loops_for(SIDE_CACHE, sizes[i]))
			return refuse("size must be 16, 56, 128 or 256, not %u\n", sizes[i]);
	if (!nr_cpus) {
		nr_cpus = min(num_online_cpus(), 2U);
		cpus[0] = cpumask_first(cpu_online_mask);
		cpus[1] = cpumask_next(cpus[0], cpu_online_mask);
	}
	for (i = 0; i < nr_cpus; i++)
		if (cpus[i] >= nr_cpu_ids || !cpu_online(cpus[i]))
			return refuse("CPU %u is not online\n", cpus[i]);
	if (nr_cpus == 2 && cpus[0] == cpus[1])
		return refuse("the two CPUs must differ\n");
	return 0;
}

static int bench_init(void)
{
	int err = check_names() ?: check_numbers();

	if (err)
		return err;
	blank.other_cpu = cpus[1];
	blank.count_cycles = measure == INSTRUCTIONS;
	/* A count is exact however short, but a time must dwarf the clock's steps. */
	blank.min_ops = measure == TIME ? PICKS : PICKS / 4;
	blank.objs = vzalloc(MILLION * sizeof(*blank.objs));
	blank.picks = vzalloc(PICKS * sizeof(*blank.picks));
	blank.text = vmalloc(MAX_TEXT);
	if (!blank.objs || !blank.picks || !blank.text)
		err = -ENOMEM;
	else
		err = set_cpus_allowed_ptr(current, cpumask_of(cpus[0])) ?: measure_all();
	vfree(blank.text);
	vfree(blank.picks);
	vfree(blank.objs);
	return err;
}
module_init(bench_init);

static void bench_exit(void)
{
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmark of sgipool against the slab allocator");
MODULE_LICENSE("GPL");
