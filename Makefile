# SPDX-License-Identifier: GPL-2.0
#
# The commands for people. kbuild reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build

# These reach the scripts through the environment, so any text is safe in them.
override FILE := $(value FILE)
override TEST := $(value TEST)
export FILE TEST
override TO := $(value TO)
export TO

.PHONY: modules help clean demo shell test scenarios torture matrix coverage bench real-world \
	lint docs install uninstall deb

modules: ## build sgipool.ko for the running kernel, or for KDIR=
	@test -d "$(KDIR)" || { echo "error: no kernel headers in $(KDIR)." \
		"Install them, name others with KDIR=, or try 'make demo'." >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

demo: ## index the words of FILE= in a guest, and show sgipool's tables
	@scripts/demo $${FILE:+"$$FILE"}

shell: ## get a prompt in a guest with sgipool loaded [KERNEL= MODE=]
	@scripts/shell "$(KERNEL)" "$(MODE)"

test: ## run the KUnit suites [TEST=suite|test|suite.test MODE=pool|guard|bypass KERNEL= APPEND=]
	@scripts/test "$(KERNEL)" "$(MODE)" "$$TEST"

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

lint: ## run checkpatch, shellcheck, kernel-doc, sparse, a W=1 build and the layer check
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
