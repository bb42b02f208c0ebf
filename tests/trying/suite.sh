# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# What a newcomer meets first: "make run", --help, paths that kbuild cannot take,
# and a system that is not Debian.

mk() {
	make -s -C "$ROOT" "$@" </dev/null
}

state() {
	find "$1" -printf '%p %s %T@\n' | sort
}

# The path has each kind of sign that is let through, and an old object lies in wait.
clients() {
	local top=$work/é+1@2~^!{} before

	install -D -m 644 -t "$top/driver" "$HERE"/{above,base}.c
	install -D -m 644 -t "$top/include" "$HERE/base.h"
	echo 'obj-m := above.o base.o' >"$top/driver/Kbuild"
	echo stale >"$top/driver/base.o"
	cat >"$work/it's a \$(script)" <<-'END'
		expect_eq "$(cell classes class:40 live)" 1
		expect_eq "$(cat /sys/module/sgipool/parameters/guard)" Y
		expect_eq "$(ls /sys/module/crc_itu_t/holders)" base
		rmmod above base sgipool
		echo the script ran
	END
	before=$(state "$top")
	mk run "MODULE=$top/driver/" "SCRIPT=$work/it's a \$(script)" MODE=guard | tee "$work/output"
	grep -qx 'the script ran' "$work/output"
	diff - <(state "$top") <<<"$before"
}

# dropin VALUE BACKING LIVE POOLED-KMALLOCS
dropin() {
	cat >"$work/script" <<-END
		expect_eq "\$(cell caches plain backing)" $2
		expect_eq "\$(cell caches plain live)" $3
		expect_eq "\$(cell classes class:24 live)" $4
		exit 42
	END
	fails_with 'failed with status 42' \
		mk run "MODULE=$work/plain" "SCRIPT=$work/script" "DROPIN=$1"
}

# without PROGRAM...: a PATH that lacks these, which are globs.
without() {
	local folder program

	folder=$(mktemp -d -p "$work")
	cp -s /usr/bin/* "$folder" 2>/dev/null || :
	for program; do
		find "$folder" -name "$program" -delete
	done
	echo "$folder"
}

# Debian's kernel stands in for the user's. The cache is empty, and there is no apt.
prompt_on_own_kernel() {
	# shellcheck disable=SC2016 # the guest expands it
	PATH=$(without 'apt*' 'dpkg-*') SGIPOOL_CACHE=$work/cache SGIPOOL_BUILD=$work/build \
		TERM=vt100 timeout 900 /usr/bin/python3 "$HERE/prompt.py" \
		'echo "got $(cat /sys/module/plain/initstate) $(grep -c plain $TABLES/caches)"; exit' \
		make -s -C "$ROOT" run "MODULE=$work/plain" "KDIR=$kernel/build" \
		"KIMAGE=$kernel/image" | tee "$work/output"
	grep -aq 'got live 0' "$work/output"
	test -f "$work"/build/own-*/sgipool.ko
}

other_systems() {
	local path

	export SGIPOOL_CACHE=$work/cache
	mkdir -p "$work/lists/partial"
	cat >"$work/apt.conf" <<-END
		Dir::Etc::SourceList "/dev/null";
		Dir::Etc::SourceParts "-";
		Dir::State::Lists "$work/lists";
		Dir::Cache "$work/lists";
	END
	APT_CONFIG=$work/apt.conf fails_with "Debian's archive, and this system has none" mk demo
	path=$(without 'apt*' 'dpkg*')
	PATH=$path fails_with 'KSRC=DIR' mk demo
	rm "$path/gcc"
	PATH=$path fails_with 'programs are missing.*: gcc$' mk demo
	fails_with 'is no kernel source' mk test "KSRC=$work"
	fails_with 'holds no kernel' mk demo "KDIR=$work"
	fails_with 'own has no KUnit' mk test "KDIR=$kernel/build"
	fails_with 'Name it with KIMAGE' mk demo "KDIR=$kernel/build" "KIMAGE=$work/none"
}

bad_input() {
	local script=SCRIPT=/dev/null

	fails_with 'make run MODULE=DIR' mk run
	fails_with 'there is no folder' mk run "MODULE=$work/none"
	fails_with 'no Kbuild and no Makefile' mk run "MODULE=$HERE"
	fails_with 'needs a terminal' mk run "MODULE=$work/plain"
	fails_with 'cannot read the script' mk run "MODULE=$work/plain" "SCRIPT=$work"
	fails_with "DROPIN takes .* not 'maybe'" mk run "MODULE=$work/plain" $script DROPIN=maybe
	fails_with "no mode 'fast'" mk run "MODULE=$work/plain" $script MODE=fast
	fails_with "no kernel 'hurd'" mk run "MODULE=$work/plain" $script KERNEL=hurd
	mkdir "$work/broken"
	echo 'obj-m := broken.o' >"$work/broken/Kbuild"
	echo '#error on purpose' >"$work/broken/broken.c"
	fails_with "^$work/broken/broken.c:1:.*on purpose" mk run "MODULE=$work/broken" $script
}

bad_paths() {
	local sign clone="$work/my clone"

	for sign in ' ' $'\t' $'\n' : ',' '=' '#' '$' % ';' '&' '|' '<' '(' '*' '[' '`' \" \' \\; do
		mkdir "$work/a${sign}b"
		fails_with 'kbuild cannot take a path' mk run "MODULE=$work/a${sign}b"
	done
	ln -s 'a b' "$work/link"
	fails_with "a space in it, and the module's folder" mk run "MODULE=$work/link"
	fails_with "a space in it, and the kernel's folder" mk modules "KDIR=$work/link"
	SGIPOOL_CACHE=$work/a:b fails_with 'a colon in it, and the cache' mk test
	mkdir "$clone"
	cp -r "$ROOT"/{Makefile,scripts,packaging} "$clone"
	unset SGIPOOL_BUILD
	for target in modules install demo test; do
		fails_with 'a space in it, and the checkout' make -s -C "$clone" $target \
			"DESTDIR=$work/stage" "KDIR=$kernel/build" KERNEL=uml-6.12
	done
}

helps() {
	local script text count=0

	cd "$ROOT" || return
	for script in packaging/client-files scripts/{coverage,docs}.py \
		$(sources '*' | xargs -d '\n' grep -lE '^\. "\$\(dirname "[$]0"\)/(.*/)?(lib|compiler)\.sh"'); do
		[[ $script != *.sh ]] || continue
		text=$(timeout 60 "$script" --help) || die "$script --help failed"
		[[ $text == *' '* && $text != *SPDX* ]] || die "$script --help says: $text"
		count=$((count + 1))
	done
	((count > 20)) || die "only $count scripts were found"
	grep -e --isolate <<<"$(scripts/torture --help)"
}

set_up() {
	need kmod python3 busybox-static cpio qemu-system-x86
	kernel=$("$ROOT/scripts/kernel" stock-6.12)
	busy
	work=$(realpath "$work")
	install -D -m 644 -t "$work/plain" "$HERE/plain.c"
	echo 'obj-m := plain.o' >"$work/plain/Makefile"
}

prepare set_up
it 'two clients load after what they need, and their folder is untouched' clients
it "DROPIN=y gives the header alone, and the script's verdict counts" dropin y slab:magazine - 0
it 'DROPIN=pool adds both switches' dropin pool pool 1 1
slow 'DROPIN=kmalloc adds one' dropin kmalloc slab:magazine - 1
slow 'DROPIN=all-caches adds the other' dropin all-caches pool 1 0
it "a prompt, with no header, on the user's kernel, without apt" prompt_on_own_kernel
it "a missing archive or program, and a bad kernel, are explained" other_systems
it 'bad input is refused' bad_input
it 'each path that kbuild cannot take is refused' bad_paths
it 'every script answers --help' helps
