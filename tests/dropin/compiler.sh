# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# For the tests that compile single files, and cannot afford a run of kbuild for each.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

SWITCHES=(-DSGIPOOL_DROPIN_ALL_CACHES -DSGIPOOL_DROPIN_KMALLOC)

# use_compiler KERNEL [VARIABLE=value]...: set "work" to a scratch folder and "kernel" to
# KERNEL's. $work/cc is then the command with which kbuild compiles a file of a module.
# It takes absolute paths, and looks for headers in $work/first before the kernel's own.
use_compiler() {
	local args

	kernel=$("$ROOT/scripts/kernel" "$1")
	read -ra args <"$kernel/kbuild-args"
	busy
	scratch
	cat >"$work/Kbuild" <<-'EOF'
		obj-m := client.o
		command = $(CC) -I$(abspath $(obj))/first $(filter-out -Wp%,$(c_flags)) -g0
		$(obj)/client.o: FORCE
	EOF
	# shellcheck disable=SC2016 # make expands it
	printf '\t%s\n' '$(file >$(obj)/cc,cd $(CURDIR) && exec $(command) "$$@")' >>"$work/Kbuild"
	make -s -C "$kernel/build" "${args[@]}" "${@:2}" "M=$work" client.o &>"$work/log" ||
		die "kbuild failed: $(<"$work/log")"
	sed -i '1i #!/bin/sh' "$work/cc"
	chmod +x "$work/cc"
}

# header NAME: the path of one of the kernel's headers, such as linux/slab.h.
header() {
	(cd "$kernel/build" && realpath "$("$work/cc" -M -MG -x c - <<<"#include <$1>" |
		grep -om 1 "[^ ]*/include/$1")")
}

# renames [FLAG]...: each name that the drop-in header redirects, and the symbol that it gets.
renames() {
	"$work/cc" -E -include "$ROOT/sgipool_dropin.h" "$@" -x c /dev/null |
		awk '$2 == "redefine_extname" { print $3, $4 }'
}

# undefined OBJECT
undefined() {
	nm --undefined-only --just-symbols "$1"
}
