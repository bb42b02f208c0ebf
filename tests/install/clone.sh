# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # suite.sh sets the variables
#
# "make install" from a copy of the checkout.

in_clone() {
	make -s -C "$clone" "KDIR=$kernel/build" "DESTDIR=$stage" "$@"
}

installs() {
	(umask 077 && in_clone install)
	for file in "$clone"/{Module.symvers,*.h,include/*}; do
		cmp "$file" "$modlib/sgipool/${file#"$clone/"}"
	done
	test -s "$stage/usr/local/share/man/man1/sgipool-top.1"
	"$stage/usr/local/bin/sgipool-top" --help
	test -s "$stage/usr/local/share/man/man1/sgipool-advise.1"
	# Only its parts can say this.
	fails_with 'is not loaded|no /proc/modules' "$stage/usr/local/bin/sgipool-advise" no_such
	grep -x 'updates/sgipool.ko:' "$modlib/modules.dep"
	[[ ! $(find "$stage" ! -perm -o=r) ]] || die "only root can read some files"
}

describes_itself() {
	local parameter module=$modlib/updates/sgipool.ko

	[[ $(modinfo -F version "$module") == "$VERSION" ]]
	modinfo -F parm "$module" | cut -d: -f1 | sort | diff - <(
		grep -oP '^\| \x60\K[a-z_]+(?=\x60 \|)' "$ROOT/docs/install.md" | sort
	)
	modinfo -F parm "$module" | while read -r parameter; do
		[[ $parameter =~ ^[a-z_]+:[A-Za-z].*\ .*\ \( ]] || die "no description: $parameter"
	done
}

clients_build() {
	new_client "$work/near" 'Against a clone'
	sed -i "s|/path/to/sgipool|$clone|" "$work/near/Kbuild"
	make -s -C "$kernel/build" "M=$work/near"
	new_client "$work/far" 'Against an installed sgipool'
	make -s -C "$kernel/build" "M=$work/far" "INSTALL_MOD_PATH=$stage"
	cp "$work/far/hello.ko" "$modlib/updates/"
	depmod -b "$stage" "$release"
}

uninstalls() {
	local other=$stage/lib/modules/other/updates/sgipool.ko

	install -D /dev/null "$other"
	in_clone uninstall
	test -x "$stage/usr/local/bin/sgipool-top" || die "another kernel's tools are gone"
	rm "$other"
	in_clone install uninstall
	[[ ! $(find "$stage" -iname '*sgipool*') ]] || die "some files are left"
	grep -x 'updates/hello.ko:' "$modlib/modules.dep"
}

installs_in_place() {
	inside make -s -C "$clone" "KDIR=$kernel/build" install
	inside modprobe --set-version "$release" --show-depends hello | grep updates/sgipool.ko
	inside /usr/local/bin/sgipool-top --help
	inside make -s -C "$clone" "KDIR=$kernel/build" uninstall
	[[ ! $(inside find /lib/modules/ /usr/local/{bin,share} -name 'sgipool*') ]] ||
		die "some files are left"
}

refuses() {
	fails_with 'not installed' in_clone uninstall
	fails_with 'no kernel headers in /nowhere' in_clone install KDIR=/nowhere
	fails_with 'absolute path' in_clone install PREFIX=usr
	mkdir "$modlib/sgipool"
	fails_with 'DKMS has installed' in_clone install
	fails_with 'DKMS has installed' in_clone uninstall
}
