# SPDX-License-Identifier: GPL-2.0
#
# Compiles sgipool into another module, its host. The host's Kbuild ends with:
#
#	SGIPOOL_HOST := hello
#	include $(src)/sgipool/embed.mk
#
# With SGIPOOL_DROPIN := y before that, the host's own files get the drop-in header.
#
# Nothing is written to this folder, so it may be shared or read-only. Flags are set for
# single targets, so that neither side sees the other's, and other modules see none.

sgipool-dir := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
sgipool-host := $(strip $(SGIPOOL_HOST))

# A module that is configured out is in obj- or obj-n, as all are for "make clean".
sgipool-listed := $(sort $(filter $(sgipool-host).o,$(obj-m) $(obj-) $(obj-n)))
ifneq ($(words $(sgipool-host)) $(words $(sgipool-listed)),1 1)
$(error sgipool: SGIPOOL_HOST is '$(sgipool-host)', but must name one module that obj-m \
	lists before the include, without ".o")
endif
ifneq ($(filter-out y n,$(SGIPOOL_DROPIN)),)
$(error sgipool: SGIPOOL_DROPIN is '$(SGIPOOL_DROPIN)', but must be y, n or empty)
endif

# As include/oldest.h does, but once and not for each file. "make clean" reads no configuration.
ifdef CONFIG_MODULES
ifneq ($(words $(wildcard $(addprefix $(srctree)/include/linux/,cleanup.h gfp_types.h))),2)
$(error sgipool needs a current Linux 6.1, or 6.5 or later, and this kernel is too old)
endif
endif

# $(call sgipool-part,STEM,SOURCE): compile SOURCE to STEM.o, and link that into the host.
# kbuild finds an object's module by the stem of its rule.
define sgipool-part
$(sgipool-host)-y += $(1).o
$(obj)/$(1).o: $(obj)/%.o: $(2) FORCE
	$$(call if_changed_rule,cc_o_c)
	$$(call cmd,force_checksrc)
endef

sgipool-out := $(sgipool-host).sgipool

# A host of one file: kbuild cannot link hello.o into a module of the same name.
ifeq ($(strip $(foreach list,y objs m,$($(sgipool-host)-$(list)))),)
ifneq ($(wildcard $(src)/$(sgipool-host).c),)
$(eval $(call sgipool-part,$(sgipool-out)/$(sgipool-host),$(src)/$(sgipool-host).c))
CFLAGS_$(sgipool-out)/$(sgipool-host).o := $(CFLAGS_$(sgipool-host).o)
endif
endif

sgipool-stems := $(patsubst $(sgipool-dir)/%.c,%,$(sort $(wildcard $(sgipool-dir)/core/*/*.c)))
sgipool-stems := sgipool $(filter-out $(if $(SGIPOOL_DEBUG),,%/validate %/testing),$(sgipool-stems))
$(foreach stem,$(sgipool-stems), \
	$(eval $(call sgipool-part,$(sgipool-out)/$(stem),$(sgipool-dir)/$(stem).c)))

# The host's files inherit these. sgipool.c calls its init and exit by the new names.
sgipool-flags := -I$(sgipool-dir)
sgipool-flags += -Dinit_module=__sgipool_host_init -Dcleanup_module=__sgipool_host_exit
sgipool-flags += -D__check_object_size=__sgipool_check_object_size
sgipool-flags += $(if $(filter y,$(SGIPOOL_DROPIN)),-include $(sgipool-dir)/sgipool_dropin.h)
$(eval $(obj)/$(sgipool-host).o: override ccflags-y += $(sgipool-flags))

$(sgipool-stems:%=$(obj)/$(sgipool-out)/%.o): override ccflags-y := -I$(sgipool-dir) \
	-D__SGIPOOL_CORE -D__SGIPOOL_HOST=sgipool_$(subst -,_,$(sgipool-host)) -D__DISABLE_EXPORTS \
	-DSGIPOOL_VERSION='"$(file <$(sgipool-dir)/VERSION)"' $(if $(SGIPOOL_DEBUG),-DSGIPOOL_DEBUG)
