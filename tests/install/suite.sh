#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run [PART...]: install sgipool as a user would, build the clients of docs/install.md
# against it, and load them in a guest. Needs root, for the scratch root.
#
#   clone      "make install"
#   package    the Debian package, and DKMS alone
#   released   an upgrade from the released package, which it builds from git's history
#
# The default is the first two.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

HERE=$ROOT/tests/install
VERSION=$(<"$ROOT/VERSION")
RELEASED=346d167
PATH+=:/usr/sbin:/sbin

# shellcheck source=tests/install/clone.sh
. "$HERE/clone.sh"
# shellcheck source=tests/install/package.sh
. "$HERE/package.sh"

# use_kernel NAME: set "name", "kernel" and "release", and give that kernel an
# empty "modlib" under the folder "stage".
use_kernel() {
	name=$1
	kernel=$("$ROOT/scripts/kernel" "$name")
	release=$(ls "$kernel/root/lib/modules")
	stage=$work/$name
	modlib=$stage/lib/modules/$release
	mkdir -p "$modlib/kernel"
	touch "$modlib"/modules.{order,builtin,builtin.modinfo}
}

# inside COMMAND...: run it in the scratch root.
inside() {
	unshare --mount --net --pid --fork "$HERE/scratch-root" "$work" "$stage" "$CACHE" "$@"
}

# new_client FOLDER HEADING: a client, whose Kbuild is the first example under
# that heading of the manual.
new_client() {
	mkdir -p "$1"
	cp "$HERE/client.c" "$1/hello.c"
	example "$2" >"$1/Kbuild"
	[[ $(wc -l <"$1/Kbuild") == [123] ]] || die "the Kbuild under '$2' is not 1 to 3 lines"
}

example() {
	awk -v heading="$1" '
		/^#+ / { under = substr($0, index($0, " ") + 1) == heading }
		under && /^```/ { if (inside++) exit; next }
		inside' "$ROOT/docs/install.md"
}

# loads VERSION [OPTION]...: modprobe of the client brings in that sgipool.
loads() {
	"$ROOT/scripts/guest" "$name" --cpus 1 --append "version=$1" "${@:2}" \
		--file "$modlib:lib/modules/$release" --program kmod "$HERE/guest.sh"
}

host_state() {
	find /boot /lib/modules /usr/src /var/lib/dkms /usr/{,local/}bin/sgipool* \
		-maxdepth 3 -printf '%p %T@\n' 2>&1 || :
}

part_clone() {
	use_kernel stock-6.1
	check 'make install builds and installs every part' installs
	check 'modinfo gives the version, and describes each parameter' describes_itself
	check 'a client builds from a clone, and one from the installed files' clients_build
	check 'modprobe of either brings sgipool in' loads "$VERSION" \
		--file "$work/near/hello.ko:other.ko"
	check 'make uninstall leaves nothing behind' uninstalls
	check 'both work without DESTDIR, in the scratch root' installs_in_place
	check 'bad input is refused' refuses
}

part_package() {
	use_kernel stock-6.12
	check 'the tools install in the scratch root' add_tools dkms debhelper dh-dkms lintian
	check 'make deb builds a package' builds_package
	check 'lintian finds no fault in it' lintian_is_content
	check 'it installs for a kernel that is not running, and skips 5.10' package_installs
	check 'an old kernel that arrives later is skipped too' old_kernel_arrives
	check "a kernel's headers decide that, not its version" headers_decide
	check 'DKMS builds a client against it' dkms_client_installs
	check 'modprobe of that brings sgipool in' loads "$VERSION"
	check 'an upgrade to another layout rebuilds the client' package_upgrades
	check 'that loads, and the old build is refused' loads "$VERSION.1" --file "$work/old.ko"
	check 'removing the package leaves nothing behind' package_goes
	check 'dkms.conf works alone, and builds sgipool before its client' dkms_alone
}

part_released() {
	use_kernel stock-6.12
	check 'the tools install in the scratch root' add_tools dkms debhelper dh-dkms
	check 'the released package installs, with a client' released_installs
	check "today's replaces it, and rebuilds the client" released_upgrades
	check 'modprobe of that brings sgipool in' loads "$VERSION"
	check 'removing the package leaves nothing behind' package_goes
}

(($#)) || set -- clone package
[[ $* =~ ^(clone|(clone\ )?(package|released))$ ]] ||
	die "usage: tests/install/run [clone] [package | released]"
((EUID == 0)) || die "this needs root"
need kmod mount util-linux pahole openssl dpkg-dev patch lsb-release
busy
before=$(host_state)
scratch
clone=$work/clone
mkdir "$clone"
sources '*' | tar -C "$ROOT" -cf - -T - | tar -C "$clone" -xf -
old_kernel=$("$ROOT/scripts/kernel" old-5.10)
old_release=$(kernel_release "$old_kernel/build")

for part; do
	"part_$part"
done
check "this machine's own files are untouched" test "$(host_state)" = "$before"
summary
