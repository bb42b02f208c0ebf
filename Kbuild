# SPDX-License-Identifier: GPL-2.0

obj-m := sgipool.o

# As include/oldest.h does, but once and not for each file. "make clean" reads no configuration.
ifdef CONFIG_MODULES
ifneq ($(words $(wildcard $(addprefix $(srctree)/include/linux/,cleanup.h gfp_types.h))),2)
$(error sgipool needs a current Linux 6.1, or 6.5 or later, and this kernel is too old)
endif
endif

# SGIPOOL_DEBUG=y adds assertions, and a heap validator for the tests.
if-debug = $(if $(SGIPOOL_DEBUG),$(1))

report := report
store := budget active gate store reclaim
heap := identity link clear block page depot cpu refill spill quarantine reclaim sweep heap \
	$(call if-debug,validate)
slab := layout name options watchers depot rcu cpu refill alloc free defer reclaim rack kmalloc
cache := mode live fallback registry heaps backing slab
debug := ledger holders guard check sample trace inject watch stray checkers
path := wake stash reserve limit handler free quick_free crew rounds rcu evict \
	deferred nolock alloc quick_alloc setlimit reset
api := switch stats create oom calls nolock realloc typed watch dump usercopy devm table slabinfo \
	debugfs $(call if-debug,testing)
dropin := create cache kmalloc free rcu realloc

layers := report store heap slab cache debug path api dropin
sgipool-y := main.o $(foreach layer,$(layers),$($(layer):%=core/$(layer)/%.o))

ccflags-y := -D__SGIPOOL_CORE -DSGIPOOL_VERSION='"$(file <$(src)/VERSION)"'
ccflags-y += $(call if-debug,-DSGIPOOL_DEBUG)

# The kernel's trace headers read core/debug/events.h again.
CFLAGS_core/debug/trace.o := -I$(src)

# kbuild cannot link sgipool.o into a module of the same name.
$(obj)/main.o: $(src)/sgipool.c $(recordmcount_source) FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
