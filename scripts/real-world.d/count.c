// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts the instructions of a one-CPU x86-64 guest, and charges
 * those between the entry to an allocator and its return to that entry.
 *
 * The guest talks to it through tell.c, in lines: its /proc/kallsyms, each module
 * that is under test as "program NAME", then "start" and "stop". At "stop" the
 * plugin writes a profile to the file that its argument "out" names:
 *
 *   total INSTRUCTIONS
 *   entry own|other FUNCTION MODULE CALLS INSTRUCTIONS    with all that it calls
 *   self inside|outside FUNCTION MODULE INSTRUCTIONS      in an allocator, or not
 *
 * An entry is "own" if the program made the call.
 *
 * There is no shadow stack. A call instruction files the current context under the
 * address of its stack slot, and the return that reads the slot brings it back.
 * That holds across tail calls, retpolines, interrupts and task switches.
 */
#include <err.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"
#include "tell.h"

#define MODULES_START	0xffffffffc0000000UL
#define PAGE		4096UL
#define MAX_SYMBOLS	500000
#define SLOT_BITS	20

enum role {
	KERNEL,		/* its calls are not the program's */
	PROGRAM,
	RELAY,		/* calls on behalf of its caller */
	ALLOCATOR,
	DETOUR,		/* not the work of the code that it interrupts */
};

static const struct {
	enum role role;
	const char *pattern;
} roles[] = {
	{ ALLOCATOR, "kmem_cache_*" },
	{ ALLOCATOR, "__kmem_cache_*" },
	{ ALLOCATOR, "kmalloc_*" },
	{ ALLOCATOR, "__kmalloc*" },
	{ ALLOCATOR, "krealloc*" },
	{ ALLOCATOR, "ksize" },
	{ ALLOCATOR, "kfree" },
	{ ALLOCATOR, "kfree_sensitive" },
	{ ALLOCATOR, "kvfree" },
	{ ALLOCATOR, "kvfree_call_rcu" },
	{ ALLOCATOR, "mempool_*_slab" },
	/* What SLUB and kfree_rcu() put off until later. */
	{ ALLOCATOR, "kfree_rcu_*" },
	{ ALLOCATOR, "fill_page_cache_func" },
	{ ALLOCATOR, "rcu_free_slab" },
	{ ALLOCATOR, "flush_cpu_slab" },
	{ RELAY, "mempool_*" },
	{ RELAY, "__x86_indirect_*" },
	{ DETOUR, "sysvec_*" },
	{ DETOUR, "common_interrupt" },
	{ DETOUR, "handle_softirqs" },
	{ DETOUR, "__do_softirq" },
	{ DETOUR, "__schedule" },
	{ DETOUR, "ret_from_fork*" },
};

struct symbol {
	unsigned long address;
	const char *name, *module;
	enum role role;
	unsigned long calls[2], charged[2];	/* by context.own */
	unsigned long self[2];			/* by whether there is a context.entry */
};

struct block {
	struct symbol *symbol;
	unsigned long instructions;
};

struct context {
	struct symbol *entry;	/* where the allocator was entered, if it was */
	bool own;		/* the program is the caller */
};

static struct slot {
	unsigned long address;
	struct context context;
} slots[1 << SLOT_BITS];

static struct symbol symbols[MAX_SYMBOLS];
static struct symbol user_space = { .name = "(user)", .module = "-" };
static struct symbol loaded_later = { .name = "(loaded)", .module = "-", .role = PROGRAM };
static size_t nr_symbols, nr_slots;
static struct context context;
static unsigned long plugin, total;
static const char *out_path;
static bool counting;

int qemu_plugin_version = 1;

static enum role role_of(const char *name, const char *module)
{
	if (!strcmp(module, "sgipool"))
		return ALLOCATOR;
	for (size_t i = 0; i < sizeof(roles) / sizeof(*roles); i++)
		if (!fnmatch(roles[i].pattern, name, 0))
			return roles[i].role;
	return KERNEL;
}

static void add_symbol(const char *line)
{
	char type, name[512], module[64] = "-";
	unsigned long address;

	if (sscanf(line, "%lx %c %511s [%63[^]]", &address, &type, name, module) < 3)
		errx(1, "the guest told the counter '%s'", line);
	if (!strchr("tTwW", type) || !strncmp(name, "__pfx_", 6))
		return;
	if (nr_symbols == MAX_SYMBOLS)
		errx(1, "the guest has too many symbols");
	symbols[nr_symbols++] = (struct symbol) {
		address, strdup(name), strdup(module), role_of(name, module)
	};
}

static void add_program(const char *module)
{
	for (size_t i = 0; i < nr_symbols; i++)
		if (!strcmp(symbols[i].module, module))
			symbols[i].role = PROGRAM;
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	if (x->address != y->address)
		return x->address < y->address ? -1 : 1;
	/* Of several names for one address, symbol_at() finds the last: one with a role. */
	return (int)x->role - (int)y->role;
}

static struct symbol *symbol_at(unsigned long address)
{
	struct symbol *low = symbols, *high = symbols + nr_symbols;

	if (address < low->address)
		return &user_space;
	while (high - low > 1) {
		struct symbol *middle = low + (high - low) / 2;

		if (middle->address <= address)
			low = middle;
		else
			high = middle;
	}
	if (address < MODULES_START)
		return low;
	if (low + 1 < symbols + nr_symbols && !strcmp(low->module, low[1].module))
		return low;
	/* After a module's last function comes at least a guard page. */
	return address / PAGE <= low->address / PAGE + 1 ? low : &loaded_later;
}

static void run_block(unsigned int cpu, void *data)
{
	const struct block *block = data;
	struct symbol *symbol = block->symbol;

	if (symbol->role == DETOUR) {
		context = (struct context) { };
	} else if (!context.entry && symbol->role == ALLOCATOR) {
		context.entry = symbol;
		symbol->calls[context.own]++;
	} else if (!context.entry && symbol->role != RELAY) {
		context.own = symbol->role == PROGRAM;
	}
	total += block->instructions;
	symbol->self[!!context.entry] += block->instructions;
	if (context.entry)
		context.entry->charged[context.own] += block->instructions;
}

static struct slot *slot_at(unsigned long address)
{
	size_t i = address * 0x9e3779b97f4a7c15UL >> (64 - SLOT_BITS);

	while (slots[i].address && slots[i].address != address)
		i = (i + 1) % (1 << SLOT_BITS);
	if (!slots[i].address && ++nr_slots == 1 << SLOT_BITS)
		errx(1, "the guest has too many stacks");
	slots[i].address = address;
	return &slots[i];
}

static void run_call(unsigned int cpu, unsigned int access, unsigned long address, void *data)
{
	if (qemu_plugin_mem_is_store(access))
		slot_at(address)->context = context;
}

static void run_return(unsigned int cpu, unsigned int access, unsigned long address, void *data)
{
	context = slot_at(address)->context;
}

static void print_symbol(FILE *out, const struct symbol *symbol)
{
	for (int i = 0; i < 2; i++) {
		if (symbol->calls[i])
			fprintf(out, "entry %s %s %s %lu %lu\n", i ? "own" : "other", symbol->name,
				symbol->module, symbol->calls[i], symbol->charged[i]);
		if (symbol->self[i])
			fprintf(out, "self %s %s %s %lu\n", i ? "inside" : "outside", symbol->name,
				symbol->module, symbol->self[i]);
	}
}

static void write_profile(void)
{
	FILE *out = fopen(out_path, "w");

	if (!out)
		err(1, "%s", out_path);
	fprintf(out, "total %lu\n", total);
	print_symbol(out, &user_space);
	print_symbol(out, &loaded_later);
	for (size_t i = 0; i < nr_symbols; i++)
		print_symbol(out, &symbols[i]);
	if (fclose(out))
		err(1, "%s", out_path);
}

static void attach(unsigned long id);

static void obey(const char *line)
{
	if (!strcmp(line, "start")) {
		qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
		counting = true;
		/* QEMU drops its translations, and makes them again with our callbacks. */
		qemu_plugin_reset(plugin, attach);
	} else if (!strcmp(line, "stop")) {
		write_profile();
	} else if (!strncmp(line, "program ", 8)) {
		add_program(line + 8);
	} else {
		add_symbol(line);
	}
}

static void run_tell(unsigned int cpu, unsigned int access, unsigned long address, void *data)
{
	static char line[1024];
	static size_t length;
	char byte = address & 0xff;

	if (byte == '\n') {
		line[length] = '\0';
		length = 0;
		obey(line);
	} else if (length < sizeof(line) - 1) {
		line[length++] = byte;
	}
}

static bool is_tell(const struct qemu_plugin_insn *insn)
{
	return qemu_plugin_insn_size(insn) == strlen(TELL_CODE) &&
	       !memcmp(qemu_plugin_insn_data(insn), TELL_CODE, strlen(TELL_CODE));
}

/* What to run when @insn touches the stack, if it is a near call or return. */
static qemu_access_fn stack_callback(const struct qemu_plugin_insn *insn)
{
	const unsigned char *code = qemu_plugin_insn_data(insn);

	/* Segment, repeat and REX prefixes. */
	while (*code == 0x2e || *code == 0x3e || *code == 0xf3 || (*code & 0xf0) == 0x40)
		code++;
	if (*code == 0xe8 || (*code == 0xff && (code[1] & 0x38) == 0x10))
		return run_call;
	return *code == 0xc3 ? run_return : NULL;
}

static void translate(unsigned long id, struct qemu_plugin_tb *tb)
{
	struct symbol *symbol = counting ? symbol_at(qemu_plugin_tb_vaddr(tb)) : NULL;
	size_t instructions = qemu_plugin_tb_n_insns(tb);
	struct block *block;

	for (size_t i = 0; i < instructions; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		qemu_access_fn callback = is_tell(insn) ? run_tell : NULL;

		if (symbol && symbol != &user_space)
			callback = stack_callback(insn);
		if (callback)
			qemu_plugin_register_vcpu_mem_cb(insn, callback, QEMU_NO_REGISTERS,
							 QEMU_LOADS_AND_STORES, NULL);
	}
	if (!symbol)
		return;
	block = malloc(sizeof(*block));
	if (!block)
		err(1, "malloc");
	*block = (struct block) { symbol, instructions };
	qemu_plugin_register_vcpu_tb_exec_cb(tb, run_block, QEMU_NO_REGISTERS, block);
}

static void attach(unsigned long id)
{
	plugin = id;
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
}

int qemu_plugin_install(unsigned long id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", 4))
		errx(1, "the counter takes one argument: out=FILE");
	out_path = strdup(argv[0] + 4);
	attach(id);
	return 0;
}
