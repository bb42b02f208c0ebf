# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # "run" sets the variables
#
# The DKMS package, under the real dpkg and dkms in a scratch root.

# make_deb: set "deb" to a package of the clone as it is now.
make_deb() {
	deb=$(SGIPOOL_BUILD=$work make -s -C "$clone" deb)
}

# installed MODULE/VERSION...: these, and no others, are in the DKMS tree.
installed() {
	inside dkms status | diff - <(
		for module; do echo "$module, $release, $(uname -m): installed"; done
	)
}

builds_package() {
	make_deb
	[[ $(dpkg-deb --field "$deb" Version) == "$VERSION" ]]
	if dpkg-deb --contents "$deb" | grep -E '\.(k?o|cmd|mod\.c|symvers)$'; then
		die "it holds what an earlier build left"
	fi
}

package_installs() {
	(cd "$work" && apt-get -qq -o APT::Sandbox::User=root download dkms)
	inside ln -s "$kernel/build" "/lib/modules/$release/build"
	inside dpkg --install "$work"/dkms_*.deb
	inside dpkg --install "$work/sgipool-dkms_${VERSION}_all.deb"
	installed "sgipool/$VERSION"
	inside sgipool-top --help
	inside test -x /usr/bin/sgipool-audit
	inside test -s /usr/share/man/man1/sgipool-advise.1.gz
	fails_with 'is not loaded|no /proc/modules' inside sgipool-advise no_such
	modinfo -F signer "$modlib/updates/dkms/sgipool.ko" | grep DKMS
}

dkms_client_installs() {
	new_client "$work/hello" 'Against an installed sgipool'
	example 'A client under DKMS' >"$work/hello/dkms.conf"
	inside dkms install "$work/hello" -k "$release"
	installed hello/1.0 "sgipool/$VERSION"
}

package_upgrades() {
	local layout

	cp "$modlib/updates/dkms/hello.ko" "$work/old.ko"
	echo "$VERSION.1" >"$clone/VERSION"
	layout=$(awk '$2 == "__SGIPOOL_LAYOUT" { print $3 + 1 }' "$clone/include/layout.h")
	sed -Ei "s/^(#define __SGIPOOL_LAYOUT\s+).*/\1$layout/
		s/^#define __SGIPOOL_FINGERPRINT/& 1 +/" "$clone/include/layout.h"
	make_deb
	inside dpkg --install "$deb"
	installed hello/1.0 "sgipool/$VERSION.1"
	grep -a "__sgipool_layout_$layout" -c "$modlib/updates/dkms/hello.ko"
}

package_goes() {
	inside dkms unbuild hello/1.0 --all
	inside dpkg --remove sgipool-dkms
	[[ ! $(inside find /lib/modules/ /var/lib/dkms /usr/{bin,src,share} \
		-name 'sgipool*') ]] || die "some files are left"
}

# "autoinstall" is what runs when a new kernel arrives.
dkms_alone() {
	inside dkms add "$clone"
	inside dkms autoinstall -k "$release"
	installed hello/1.0 "sgipool/$VERSION.1"
	grep -x 'updates/dkms/hello.ko: updates/dkms/sgipool.ko' "$modlib/modules.dep"
}
