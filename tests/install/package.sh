# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # suite.sh sets the variables
#
# The DKMS package, under the real dpkg and dkms in a scratch root.

# add_tools PACKAGE...: install them in the scratch root, which has no network.
add_tools() {
	local apt=(apt-get -qq -o "Dir::Cache::archives=$work/debs" -o APT::Sandbox::User=root
		-o Dpkg::Options::=--force-unsafe-io --no-install-recommends)

	mkdir -p "$work/debs/partial"
	lock apt
	apt-cache show "$@" &>/dev/null || apt-get -qq update
	"${apt[@]}" --download-only install "$@" || {
		apt-get -qq update && "${apt[@]}" --download-only install "$@"
	}
	# Indexing every manual page would take longer than all the rest.
	inside sh -c 'echo man-db man-db/auto-update boolean false | debconf-set-selections'
	inside "${apt[@]}" --no-download install "$@"
}

# make_deb [VARIABLE=value]...: set "deb" to a package of the clone as it is now.
make_deb() {
	deb=$(inside env "SGIPOOL_BUILD=$work" "$@" make -s -C "$clone" deb)
}

# add_old_kernel: put Linux 5.10's headers in the scratch root.
add_old_kernel() {
	mkdir -p "$stage/lib/modules/$old_release"
	ln -s "$old_kernel/build" "$stage/lib/modules/$old_release/build"
}

# installed MODULE/VERSION...: these, and no others, are in the DKMS tree.
installed() {
	inside dkms status | diff - <(
		for module; do echo "$module, $release, $(uname -m): installed"; done
	)
}

builds_package() {
	touch "$clone"/{mok.key,extra.mk,core/heap/extra.h,scripts/extra-probe}
	# shellcheck disable=SC2016 # it is make's
	echo 'probe := $(src)/scripts/extra-probe' >"$clone/extra.mk"
	make_deb
	[[ $(dpkg-deb --field "$deb" Version) == "$VERSION" ]]
	dpkg-deb --contents "$deb" >"$work/contents"
	if grep -E '\.(k?o|cmd|mod\.c|symvers|key)$' "$work/contents"; then
		die "it holds what an earlier build or the user left"
	fi
	(($(grep -c /extra "$work/contents") == 3)) || die "it lacks a new file of the module's"
	fails_with 'one address' inside env 'DEBEMAIL=a b' make -s -C "$clone" deb
}

lintian_is_content() {
	inside lintian --allow-root --fail-on error,warning "$work/sgipool-dkms_${VERSION}_all.deb"
}

package_installs() {
	inside ln -s "$kernel/build" "/lib/modules/$release/build"
	add_old_kernel
	inside dpkg --install "$work/sgipool-dkms_${VERSION}_all.deb" 2>&1 | tee "$work/output"
	grep -F "or later, so it is not built for $old_release" "$work/output"
	installed "sgipool/$VERSION"
	inside sgipool-top --help
	inside test -s /usr/share/man/man1/sgipool-advise.1.gz
	fails_with 'is not loaded|no /proc/modules' inside sgipool-advise no_such
	grep -w .debug_info <<<"$(readelf -SW "$modlib/updates/dkms/sgipool.ko")"
	modinfo -F signer "$modlib/updates/dkms/sgipool.ko" | grep DKMS
}

# The hook is what a kernel's package runs, and that package fails if it does.
old_kernel_arrives() {
	inside /etc/kernel/postinst.d/dkms "$old_release" 2>&1 | tee "$work/output"
	grep -F "or later, so it is not built for $old_release" "$work/output"
	installed "sgipool/$VERSION"
}

# mock_kernel RELEASE HEADER...: headers laid out as Debian's, whose build only fails.
mock_kernel() {
	local build=$stage/lib/modules/$1/build common=$work/common-$1

	mkdir -p "$build/include" "$common/include/linux"
	(cd "$common/include/linux" && touch slab.h "${@:2}")
	echo "include $common/Makefile" >"$build/Makefile"
	# shellcheck disable=SC2016 # it is make's
	echo '$(error kbuild was called)' >"$common/Makefile"
}

# Linux 6.3 is new enough by its number, and RHEL 9's 5.14 is not.
headers_decide() {
	local log=$stage/dkms/sgipool/$VERSION/build/make.log

	mock_kernel 6.3.0-mock gfp_types.h
	mock_kernel 5.14.0-mock gfp_types.h cleanup.h
	inside dkms autoinstall -k 6.3.0-mock 2>&1 | grep -F 'so it is not built for 6.3.0-mock'
	fails_with 'BUILD_EXCLUSIVE' inside dkms build "sgipool/$VERSION" -k 6.3.0-mock
	[[ ! -e $log ]]
	fails_with 'Bad return status' inside dkms build "sgipool/$VERSION" -k 5.14.0-mock
	grep 'kbuild was called' "$log"
	rm -r "$stage"/lib/modules/*-mock "${log%/*}"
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
	make_deb 'DEBFULLNAME=Build & test' DEBEMAIL=build@example.org
	[[ $(dpkg-deb --field "$deb" Maintainer) == 'Build & test <build@example.org>' ]]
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

released_installs() {
	mkdir "$work/released"
	git -C "$ROOT" archive "$RELEASED" | tar -C "$work/released" -xf -
	deb=$(SGIPOOL_BUILD=$work/released/build make -s -C "$work/released" deb)
	inside ln -s "$kernel/build" "/lib/modules/$release/build"
	inside dpkg --install "$deb"
	VERSION=$(<"$work/released/VERSION") dkms_client_installs
}

upgrade_from_release() {
	add_tools dkms debhelper dh-dkms
	released_installs
	cp "$modlib/updates/dkms/hello.ko" "$work/old.ko"
	add_old_kernel
	make_deb
	inside dpkg --install "$deb"
	installed hello/1.0 "sgipool/$VERSION"
	diff -r "$clone/include" "$modlib/sgipool/include"
	if cmp "$work/old.ko" "$modlib/updates/dkms/hello.ko"; then die "the client is the old one"; fi
	loads "$VERSION"
	package_goes
}
