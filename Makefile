# SPDX-License-Identifier: GPL-2.0
#
# The commands for people. kbuild reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build

# These reach the scripts through the environment, so any text is safe in them.
override FILE := $(value FILE)
override TEST := $(value TEST)
override TO := $(value TO)
override MODULE := $(value MODULE)
override SCRIPT := $(value SCRIPT)
export FILE TEST MODULE SCRIPT TO

# With KSRC= or KDIR= on the command line, the guests boot the user's kernel.
ifneq ($(filter command,$(origin KSRC) $(origin KDIR)),)
export KERNEL ?= own
endif

.PHONY: modules help clean demo run shell test check scenarios torture matrix coverage bench \
	real-world lint docs install uninstall deb

modules: export SGIPOOL_KDIR = $(KDIR)
modules: ## build sgipool.ko for the running kernel, or for KDIR=
	@scripts/buildable "$$SGIPOOL_KDIR"
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

demo: ## index the words of FILE= in a guest, and show sgipool's tables [KSRC= KDIR=]
	@scripts/demo $${FILE:+"$$FILE"}

run: ## build the module in MODULE=DIR, and load it in a guest [SCRIPT= DROPIN=y|pool KERNEL= MODE=]
	@scripts/run

shell: ## get a prompt in a guest with sgipool loaded [KERNEL= MODE=]
	@scripts/shell "$(KERNEL)" "$(MODE)"

test: ## run the KUnit suites [TEST=suite|test|suite.test MODE=pool|guard|bypass KERNEL= KSRC= APPEND=]
	@scripts/test "$(KERNEL)" "$(MODE)" "$$TEST"

check: ## run the most useful five minutes of tests
	@scripts/check

scenarios: ## run the tests that need a whole machine [KERNEL= TEST=]
	@scripts/scenarios "$(or $(KERNEL),stock-6.12)" $${TEST:+"$$TEST"}

torture: ## run the torture test [KERNEL= DURATION=seconds]
	@scripts/torture "$(or $(KERNEL),stock-6.12)" $(DURATION)

matrix: ## build and test on every kernel, or on KERNEL=
	@scripts/matrix $(KERNEL)

coverage: ## show the lines that the tests reach
	@scripts/coverage

bench: ## measure sgipool against SLUB
	@scripts/bench

real-world: ## run unedited kernel code on the drop-in header
	@scripts/real-world

lint: ## run checkpatch, shellcheck, flake8, mypy, kernel-doc, sparse, a W=1 build and the layer check
	@scripts/lint

docs: ## write docs/api.md from the kernel-doc comments
	@scripts/docs

install: ## install the module, headers and tools [KDIR= DESTDIR=]
	@scripts/install

uninstall: ## remove them again [KDIR= DESTDIR=]
	@scripts/install --remove

deb: ## build a DKMS package
	@scripts/deb

.PHONY: embed
embed: ## copy sgipool into the driver in TO=, which then needs no sgipool.ko
	@scripts/embed "$$TO"

clean: ## remove what was built here; the cached kernels stay
	@scripts/clean

help: ## list the targets
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { printf "make %-11s %s\n", $$1, $$2 }' Makefile
