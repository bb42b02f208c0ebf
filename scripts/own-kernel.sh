# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/kernel sets "args" and "fragments"
#
# The kernel "own", which needs nothing of Debian's. The environment says what it is:
#
#   KSRC     a kernel's source, from which a UML is built in the cache
#   KDIR     without KSRC: the build folder of a UML or of an x86-64 kernel
#   KIMAGE   the file that boots KDIR's kernel, if it is in no usual place

# own_row: a row like those of kernels.txt, for the user's source in KSRC or build in KDIR.
own_row() {
	local smp=''

	if [[ ${KSRC:-} ]]; then
		[[ -f $KSRC/tools/testing/kunit/kunit.py ]] || die "KSRC '$KSRC' is no kernel source"
		! grep -qsx 'config SMP' "$KSRC/arch/um/Kconfig" || smp=smp
		echo "own uml none none uml $smp ARCH=um"
	elif [[ ! ${KDIR:-} ]]; then
		die "the kernel 'own' needs KSRC= or KDIR="
	elif [[ ! -f $KDIR/.config || ! -f $KDIR/Module.symvers ]]; then
		die "KDIR '$KDIR' holds no kernel that was built with modules. For a source, use KSRC="
	elif grep -qx CONFIG_UML=y "$KDIR/.config"; then
		echo 'own uml none none ARCH=um'
	else
		grep -qx CONFIG_X86_64=y "$KDIR/.config" || die "KDIR '$KDIR' is not for x86-64"
		echo 'own pc none none'
	fi
}

own_image() {
	local release image

	if [[ ${KIMAGE:-} ]]; then
		set -- "$KIMAGE"
	elif [[ $KIND == uml ]]; then
		set -- "$KDIR/linux"
	else
		release=$(kernel_release "$KDIR")
		set -- "$KDIR/arch/x86/boot/bzImage" "/lib/modules/$release/vmlinuz" \
			"/boot/vmlinuz-$release"
	fi
	for image; do
		[[ -f $image && -r $image ]] || continue
		realpath -- "$image"
		return
	done
	die "cannot read the kernel's image at: $*. Name it with KIMAGE="
}

link_own_build() {
	local image source=$1/source

	image=$(own_image)
	[[ -d $source ]] || source=$1
	ln -sfn "$1" "$dir/build"
	ln -sfn "$source" "$dir/source"
	ln -sfn "$image" "$dir/image"
}

# The user may edit the source, so the stamp counts only while it is the newest file.
build_own_source() {
	ln -sfn "$1" "$dir/source"
	if [[ ! -e $dir/stamp || $(find "$1" "${fragments[@]}" -name .git -prune -o \
		-type f -newer "$dir/stamp" -print -quit) ]]; then
		touch "$dir/begun"
		build_source >&2
		mv "$dir/begun" "$dir/stamp"
	fi
}

# prepare_own: scripts/kernel's work for this kernel. Each tree gets a folder of its
# own, since kbuild would take one tree's objects as up to date for another.
prepare_own() {
	local tree

	tree=$(realpath -- "${KSRC:-$KDIR}")
	kbuild_path "the kernel's folder" "$tree"
	dir=$CACHE/kernels/own-$(sha256sum <<<"${KSRC:+source }$tree" | cut -c 1-12)
	need make gcc libc6-dev libelf1
	busy
	lock "${dir##*/}"
	mkdir -p "$dir"
	if [[ ${KSRC:-} ]]; then build_own_source "$tree"; else link_own_build "$tree"; fi
	echo "${args[*]}" >"$dir/kbuild-args"
	echo "$dir"
}
