#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# python.sh ROOT: copy the host's Python 3 into the guest's tree ROOT.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

# Copy the interpreter and its standard library, and print the files that hold machine code.
# A compiled file takes the place of its source, since a guest may lose the times that match them.
copy_python() {
	"$python" -I - "$root" <<-'EOF'
		import importlib.util, os, shutil, sys, sysconfig

		useless = shutil.ignore_patterns(
		    "__pycache__", "*-packages", "config-*", "test", "_test*", "*_test.*", "_xx*", "xx*",
		    "idlelib", "*tkinter*", "turtle*", "lib2to3", "distutils", "ensurepip", "venv", "pydoc*",
		    "unittest", "*asyncio*", "email", "http", "xml*", "wsgiref", "*sqlite3*", "*dbm*",
		    "_ssl.*", "_hashlib.*", "_codecs_*", "nis.*", "sitecustomize.py")

		def copy(source, target):
		    if source.endswith(".py") and os.path.exists(importlib.util.cache_from_source(source)):
		        source, target = importlib.util.cache_from_source(source), target + "c"
		    shutil.copy(source, target)
		    if source.endswith(".so"):
		        print(source)

		root, library = sys.argv[1], sysconfig.get_path("stdlib")
		shutil.copytree(library, root + library, ignore=useless, copy_function=copy)
		program = os.path.realpath(sys.executable)
		os.makedirs(root + os.path.dirname(program), exist_ok=True)
		shutil.copy(program, root + program)
		os.symlink(program, root + "/bin/python3")
		print(program)
	EOF
}

# copy_terminal NAME: its terminfo entry, if the host has one.
copy_terminal() {
	local folder entry=${1:0:1}/$1

	for folder in /etc/terminfo /lib/terminfo /usr/share/terminfo; do
		[[ -f $folder/$entry ]] || continue
		install -D -m 644 "$folder/$entry" "$root/usr/share/terminfo/$entry"
		return
	done
}

(($# == 1)) || die "usage: scripts/guest.d/python.sh ROOT"
root=$1
python=/usr/bin/python3
[[ -x $python ]] || python=python3

mkdir -p "$root"/{bin,usr/bin}
ln -sf /bin/busybox "$root/usr/bin/env"
copy_python | xargs -d '\n' ldd | grep -oP '/\S+(?= \(0x)' | sort -u |
	xargs -d '\n' cp -L --parents --remove-destination -t "$root"
for terminal in linux vt100 xterm xterm-256color "${TERM:-dumb}"; do
	copy_terminal "$terminal"
done
