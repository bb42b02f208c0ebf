# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# What was written against the release still works. The guide's code and the examples come
# from the released commit in git, are built against the checkout, and run in a guest.

RELEASED=42b7505
KERNEL=stock-6.12

# The guide's C blocks, in order, make one module. Some of its functions have no caller.
assemble_guide() {
	mkdir "$work/guide"
	awk '/^```/ { code = $0 == "```c"; next } code' "$work/docs/guide.md" >"$work/guide/guide.c"
	cp "$HERE/guide_driver.c" "$work/guide"
	printf '%s\n' 'obj-m := guide_driver.o' 'ccflags-y := -Wno-unused-function' \
		>"$work/guide/Kbuild"
}

builds() {
	local out

	assemble_guide
	out=$("$ROOT/scripts/build" $KERNEL "$work/guide" "$work"/examples/*)
	mkdir "$work/modules"
	cp "$out/sgipool.ko" "$work"/guide/*.ko "$work"/examples/*/*.ko "$work/modules"
}

# in_guest SCRIPT OPTION...
in_guest() {
	"$ROOT/scripts/guest" $KERNEL --file "$work/modules:." "${@:2}" "$1"
}

wordindex_runs() {
	tr -s '[:space:]' '\n' <"$ROOT/LICENSE" | sed '/^$/d' | sort | uniq -c >"$work/expected"
	in_guest "$work/examples/wordindex/demo.sh" --file "$ROOT/LICENSE:input" \
		--file "$work/expected"
}

# A netfilter hook flips a static key, so the CPUs take turns.
flowtable_runs() {
	gcc -O2 -o "$work/flood" "$work/tests/real-world/tools/flood.c"
	in_guest "$work/tests/flowtable/guest.sh" --cpus 2 --in-turns --timeout 300 \
		--program "$work/flood"
}

# A clone that git refuses to read is an error, and no reason to skip.
may_have_release() {
	git -C "$ROOT" rev-parse --git-dir || return 0
	git -C "$ROOT" rev-parse --verify "$RELEASED^{commit}"
}

set_up() {
	need git gcc libc6-dev
	"$ROOT/scripts/kernel" $KERNEL >/dev/null
	busy
	git -C "$ROOT" archive $RELEASED docs/guide.md examples tests/flowtable/guest.sh \
		tests/real-world/tools/flood.c | tar -x -C "$work"
}

requires "this is not a git clone, so there is no commit $RELEASED to build" test -e "$ROOT/.git"
requires "this clone lacks commit $RELEASED. If it is shallow, run: git fetch --unshallow" \
	may_have_release
prepare set_up
first "the guide's code and the examples build" builds
it "the guide's code and the minimal client run in each mode" in_guest "$HERE/guest.sh"
it 'the word index runs' wordindex_runs
it 'the flow table runs' flowtable_runs
