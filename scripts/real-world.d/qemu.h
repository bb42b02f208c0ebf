/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What count.c uses of version 1 of QEMU's plugin interface, on a 64-bit host.
 * Debian 12's QEMU exports the functions, but no package has their header.
 */
#ifndef QEMU_H
#define QEMU_H

#include <stdbool.h>
#include <stddef.h>

#define QEMU_NO_REGISTERS	0
#define QEMU_LOADS_AND_STORES	3

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void (*qemu_access_fn)(unsigned int cpu, unsigned int access, unsigned long address,
			       void *data);

void qemu_plugin_reset(unsigned long id, void (*done)(unsigned long id));
void qemu_plugin_register_vcpu_tb_trans_cb(unsigned long id,
					   void (*fn)(unsigned long id, struct qemu_plugin_tb *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
					  void (*fn)(unsigned int cpu, void *data), int registers,
					  void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_access_fn fn,
				      int registers, int accesses, void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
unsigned long qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
bool qemu_plugin_mem_is_store(unsigned int access);

#endif /* QEMU_H */
