# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# Build two modules that carry sgipool, as docs/embedding.md says, and load them beside
# sgipool.ko, on stock-6.12 or KERNEL. On a stock kernel DKMS builds one, which needs root.

VERSION=$(<"$ROOT/VERSION")
PATH+=:/usr/sbin:/sbin

# example HEADING LANGUAGE: the first such block under that heading of the manual.
example() {
	awk -v heading="$1" -v fence="\`\`\`$2" '
		/^#+ / { under = substr($0, index($0, " ") + 1) == heading }
		inside && /^```/ { exit }
		inside
		under && $0 == fence { inside = 1 }' "$ROOT/docs/embedding.md" | grep .
}

# kbuild FOLDER GOAL
kbuild() {
	kernel_make "$kernel" "M=$1" "$2"
}

# builds FOLDER: with no diagnostic.
builds() {
	kbuild "$1" modules 2>&1 | tee "$work/log"
	if grep -Pqi 'warning: (?!the compiler differs)' "$work/log"; then die "it warns"; fi
}

copies() {
	make -s -C "$ROOT" embed "TO=$hello"
	touch "$hello/sgipool/core/heap/stale.c"
	make -s -C "$ROOT" embed "TO=$hello"
	cmp "$ROOT/VERSION" "$hello/sgipool/VERSION"
	cmp "$ROOT/LICENSE" "$hello/sgipool/LICENSE"
	[[ $(ls -A "$hello") == sgipool && ! -e $hello/sgipool/core/heap/stale.c ]]
	find "$hello" -type f ! -name '*.[ch]' -printf '%f\n' | sort | xargs |
		grep -x 'LICENSE VERSION embed.mk'
}

copy_refuses() {
	local awkward="$work/a \$(b) 'c'"

	fails_with '^usage: ' make -s -C "$ROOT" embed
	fails_with 'is not a folder' make -s -C "$ROOT" embed "TO=$awkward"
	mkdir -p "$awkward/sgipool"
	touch "$awkward/sgipool/mine"
	fails_with 'is not a copy that this command made' make -s -C "$ROOT" embed "TO=$awkward"
	[[ -e $awkward/sgipool/mine ]]
}

# refused REGEX LINE...: a Kbuild with these lines before the include.
refused() {
	mkdir -p "$work/bad"
	printf '%s\n' "${@:2}" "include $hello/sgipool/embed.mk" >"$work/bad/Kbuild"
	fails_with "$1" kbuild "$work/bad" modules
}

kbuild_refuses() {
	refused "SGIPOOL_HOST is ''" 'obj-m := a.o'
	refused "SGIPOOL_HOST is 'b'" 'obj-m := a.o' 'SGIPOOL_HOST := b'
	refused "SGIPOOL_DROPIN is 'yes'" 'obj-m := a.o' 'SGIPOOL_HOST := a' 'SGIPOOL_DROPIN := yes'
}

# inside COMMAND...: run it on an overlay of this machine, whose only kernel is ours.
inside() {
	unshare --mount --net --pid --fork "$ROOT/tests/install/scratch-root" \
		"$work" "$work/stage" "$CACHE" "$@"
}

dkms_builds() {
	local release modlib

	release=$(ls "$kernel/root/lib/modules")
	modlib=$work/stage/lib/modules/$release
	mkdir -p "$modlib/kernel"
	touch "$modlib"/modules.{order,builtin,builtin.modinfo}
	ln -s "$kernel/build" "$modlib/build"
	example 'Under DKMS' sh >"$hello/dkms.conf"
	(lock apt && cd "$work" && apt-get -qq -o APT::Sandbox::User=root download dkms)
	inside dpkg --install "$work"/dkms_*.deb
	inside dkms install "$hello" -k "$release" ||
		{ cat "$work"/stage/dkms/hello/*/build/make.log && false; }
	[[ $(inside dkms status) == "hello/1.0, $release, $(uname -m): installed" ]]
	cp "$modlib/updates/dkms/hello.ko" "$guest/"
}

hello_builds() {
	cp "$HERE"/{hello.h,main.c,calls.c} "$hello/"
	example 'Set it up' make >"$hello/Kbuild"
	[[ $(wc -l <"$hello/Kbuild") == 4 ]]
	echo 'hello-y += calls.o' >>"$hello/Kbuild"
	if [[ $KIND == stock ]]; then
		dkms_builds
	else
		builds "$hello"
		cp "$hello/hello.ko" "$guest/"
	fi
}

stands_alone() {
	local module=$guest/hello.ko

	[[ ! $(modinfo -F depends "$module") ]]
	[[ $(modinfo -F sgipool "$module") == "$VERSION" && $(modinfo -F version "$module") == 2.5 ]]
	modinfo -F parm "$module" | grep '^sgipool_ratelimit:Report.*(bool)'
	readelf -SW "$module" >"$work/sections"
	if grep ksymtab "$work/sections"; then die "it exports something"; fi
	# The kernel's linker script defines __start_* and __stop_*.
	nm --defined-only --extern-only --format=just-symbols "$module" |
		grep -Ev 'sgipool|^(__pfx|__start|__stop|hello)_' | xargs | tee "$work/symbols"
	grep -qx '__this_module cleanup_module init_module' "$work/symbols"
}

# As a later version might be: whoever takes its structures for their own finds only zeros.
make_other_version() {
	mkdir "$other"
	sources '*' | tar -C "$ROOT" -cf - -T - | tar -C "$other" -xf -
	echo 99.0 >"$other/VERSION"
	sed -i -e 's/^struct sgipool_heap {/&\n\tlong added[8];/' \
		-e 's/^\tstruct sgipool_owner evacuator;/\tlong added[8];\n&/' \
		-e 's/^\tstruct sgipool_node \*node;/\tlong added[8];\n&/' "$other/core/heap/heap.h"
	sed -i 's/^\tstruct __sgipool_list __percpu \*list;/\tlong added[8];\n&/' \
		"$other/include/fast.h"
	[[ $(cat "$other"/{core/heap/heap,include/fast}.h | grep -c 'long added') == 4 ]]
}

odd_builds() {
	local before

	make_other_version
	before=$(find "$other")
	ln -s "$other" "$odd/sgipool"
	cp "$HERE"/{odd-one,half}.c "$odd/"
	example 'With the drop-in header' make | sed 's/hello/odd-one/' >"$odd/Kbuild"
	# sgipool's files would not compile with this flag of the host's.
	echo 'ccflags-y += -Dsgipool_front=+' >>"$odd/Kbuild"
	builds "$odd"
	cp "$odd/odd-one.ko" "$guest/"
	[[ $(find "$other") == "$before" ]] || die "the build wrote to the checkout"
}

# The host keeps its name, so that sgipool's objects are used again.
halves_build() {
	cp "$HERE/half.c" "$odd/bystander.c"
	sed -i '1i odd-one-objs := half.o' "$odd/Kbuild"
	echo 'obj-m += bystander.o' >>"$odd/Kbuild"
	builds "$odd"
	cp "$odd/odd-one.ko" "$guest/only-exit.ko"
	nm "$odd/bystander.ko" >"$work/symbols"
	grep -w cleanup_module "$work/symbols"
	if grep sgipool "$work/symbols"; then die "another module of the Kbuild got sgipool"; fi
	echo 'CFLAGS_half.o := -DONLY_INIT' >>"$odd/Kbuild"
	builds "$odd"
	cp "$odd/odd-one.ko" "$guest/only-init.ko"
	kbuild "$odd" clean
	[[ ! $(find "$odd" -name '*.o') ]]
}

plain_builds() {
	local out

	cp "$HERE"/{hello.h,main.c,calls.c,stranger.c} "$work/plain/"
	printf '%s\n' 'obj-m := plain.o stranger.o' 'plain-y := main.o calls.o' >"$work/plain/Kbuild"
	out=$("$ROOT/scripts/build" "$name" "$work/plain")
	cp "$out/sgipool.ko" "$work"/plain/*.ko "$guest/"
}

# in_guest SCRIPT: one CPU, since switching an event patches the kernel's code.
in_guest() {
	local options=(--cpus 1 --file "$guest:ko")

	[[ $1 != features ]] || options+=(--tools)
	[[ $KIND != stock || $1 != features ]] || options+=(--icount --append counted=yes)
	cat "$HERE/common.sh" "$HERE/$1.sh" >"$work/script"
	"$ROOT/scripts/guest" "$name" "${options[@]}" --timeout 300 "$work/script"
}

set_up() {
	need kmod binutils
	[[ $KIND != stock ]] || need mount util-linux pahole openssl dpkg-dev patch lsb-release
	busy
	kernel=$("$ROOT/scripts/kernel" "$name")
	mkdir "$hello" "$odd" "$guest" "$work/plain"
}

name=${KERNEL:-stock-6.12}
kernel_row "$name"
hello=$work/hello odd=$work/odd other=$work/other guest=$work/guest

[[ $KIND != stock ]] || requires 'DKMS needs root' test $EUID = 0
prepare set_up
it 'make embed refuses bad input' copy_refuses
first 'make embed copies the sources, version and licence, and replaces its own copy' copies
it 'embed.mk refuses bad input' kbuild_refuses
first 'a native host of two files builds; by DKMS, for a stock kernel' hello_builds
it 'it needs no module, exports nothing, and keeps its own version' stands_alone
first 'a drop-in host of one file builds, from a link to a checkout of another layout' odd_builds
first 'so do hosts with only an init or an exit, beside a module without sgipool' halves_build
first 'the native host builds against sgipool.ko too' plain_builds
it "a copy runs from before its host's init until after its exit" in_guest life
it 'each of three copies has every feature, and its own switches' in_guest features
it "none touches another's objects" in_guest foreign
