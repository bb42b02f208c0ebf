# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# Install sgipool as a user would, build the clients of docs/install.md against it, and load
# them in a guest: by "make install", as a Debian package, by DKMS alone, and as an upgrade.

VERSION=$(<"$ROOT/VERSION")
RELEASED=42b7505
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

# start PART KERNEL: a copy of the checkout and a scratch root, which no other part has touched.
start() {
	need binutils kmod mount util-linux pahole openssl dpkg-dev patch lsb-release
	busy
	before=$(host_state)
	old_kernel=$("$ROOT/scripts/kernel" old-5.10)
	old_release=$(kernel_release "$old_kernel/build")
	work=$top/$1 clone=$top/$1/clone
	mkdir -p "$clone"
	sources '*' | tar -C "$ROOT" -cf - -T - | tar -C "$clone" -xf -
	use_kernel "$2"
}

host_is_untouched() {
	[[ $(host_state) == "$before" ]]
}

lintian_passes() {
	add_tools lintian
	lintian_is_content
}

# loads_beside VERSION FILE[:DEST]: with a file of the scratch folder.
loads_beside() {
	loads "$1" --file "$work/$2"
}

top=$work

requires 'the scratch root needs root' test $EUID = 0
slow "the README's first commands work on a fresh Debian 13" "$HERE/debian13"

prepare start clone stock-6.1
first 'make install builds and installs every part' installs
it 'modinfo gives the version, and describes each parameter' describes_itself
first 'a client builds from a clone, and one from the installed files' clients_build
it 'modprobe of either brings sgipool in' loads_beside "$VERSION" near/hello.ko:other.ko
first 'make uninstall leaves nothing behind' uninstalls
it 'both work without DESTDIR, in the scratch root' installs_in_place
it 'bad input is refused' refuses
it "make install leaves this machine's own files alone" host_is_untouched

section
prepare start package stock-6.12
first 'the tools install in the scratch root' add_tools dkms debhelper dh-dkms
first 'make deb builds a package' builds_package
it 'lintian finds no fault in it' lintian_passes
first 'it installs for a kernel that is not running, and skips 5.10' package_installs
it 'an old kernel that arrives later is skipped too' old_kernel_arrives
it "a kernel's headers decide that, not its version" headers_decide
first 'DKMS builds a client against it' dkms_client_installs
it 'modprobe of that brings sgipool in' loads "$VERSION"
first 'an upgrade to another layout rebuilds the client' package_upgrades
it 'that loads, and the old build is refused' loads_beside "$VERSION.1" old.ko
first 'removing the package leaves nothing behind' package_goes
it 'dkms.conf works alone, and builds sgipool before its client' dkms_alone
it "the package leaves this machine's own files alone" host_is_untouched

section
prepare start released stock-6.12
requires "this is no clone with commit $RELEASED" git -C "$ROOT" cat-file -e "$RELEASED^{commit}"
slow "today's package replaces the released one, and rebuilds its client" upgrade_from_release
