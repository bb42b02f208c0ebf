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

store := active gate store reclaim
heap := identity link clear block page depot cpu quarantine reserve reclaim sweep heap \
	$(call if-debug,validate)
debug := report holders guard ledger
slab := layout name options watchers depot rcu cpu reclaim rack kmalloc
cache := mode fallback registry trace backing checkers slab wake starve limit setlimit handler inject free rcu evict \
	stats sample alloc nolock stray heaps oom create reset
api := calls bulk realloc typed watch dump usercopy table debugfs $(call if-debug,testing)
dropin := create cache kmalloc free rcu realloc

sgipool-y := main.o $(store:%=core/store/%.o) $(heap:%=core/heap/%.o) \
	$(debug:%=core/debug/%.o) $(slab:%=core/slab/%.o) $(cache:%=core/cache/%.o) \
	$(api:%=core/api/%.o) $(dropin:%=core/dropin/%.o)

ccflags-y := -D__SGIPOOL_CORE -DSGIPOOL_VERSION='"$(file <$(src)/VERSION)"'
ccflags-y += $(call if-debug,-DSGIPOOL_DEBUG)

# The kernel's trace headers read core/cache/events.h again.
CFLAGS_core/cache/trace.o := -I$(src)

# kbuild cannot link sgipool.o into a module of the same name.
$(obj)/main.o: $(src)/sgipool.c $(recordmcount_source) FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
