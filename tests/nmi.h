/* SPDX-License-Identifier: GPL-2.0 */
/* Real NMIs for the tests. Only x86 lets a module send one. */
#ifndef _SGIPOOL_TESTS_NMI_H
#define _SGIPOOL_TESTS_NMI_H

#include <linux/ptrace.h>

/* The includer defines this. It runs in each NMI. */
static void on_nmi(struct pt_regs *regs);

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>

static int nmi_handler(unsigned int kind, struct pt_regs *regs)
{
	on_nmi(regs);
	return NMI_HANDLED;
}

static inline int nmi_start(void)
{
	return register_nmi_handler(NMI_LOCAL, nmi_handler, 0, KBUILD_MODNAME);
}

static inline void nmi_stop(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

static inline void nmi_send(int cpu)
{
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}
#else
static inline int nmi_start(void) { (void)on_nmi; return -ENODEV; }
static inline void nmi_stop(void) { }
static inline void nmi_send(int cpu) { }
#endif

#endif /* _SGIPOOL_TESTS_NMI_H */
