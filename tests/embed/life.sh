# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# When a host's copy starts and stops. This machine has no sgipool.ko.

is_gone() {
	[ ! -e "/sys/module/$1" ] || fail "$1 is still loaded"
	[ ! -e "$TABLES-$1" ] || fail "the tables of $1 are left"
}

rm sgipool.ko

echo '--- it runs from before the init until after the exit, or after a failed init'
insmod hello.ko
[ ! -e "$TABLES" ] || fail 'a copy has taken the name of sgipool.ko'
rmmod hello
logged 'hello: stops with pool memory'
is_gone hello
if insmod hello.ko fail=1; then fail 'a failed init loaded'; fi
dmesg -c | grep 'hello: stops with pool memory'
is_gone hello
allow 'cannot load: bypass=1 and guard=1'
if insmod hello.ko fail=1 sgipool_bypass=1 sgipool_guard=1; then fail 'it loaded'; fi
if dmesg -c | grep 'hello: stops'; then fail 'the host started without sgipool'; fi
is_gone hello

echo '--- what a host leaves behind is named'
allow 'hello unloads without removing its handler'
allow 'hello_points: leak: 0 live objects, never destroyed by hello'
insmod hello.ko careless=1
rmmod hello
dmesg | grep 'sgipool: hello unloads without removing its handler'
logged 'sgipool: hello_points: leak: 0 live objects, never destroyed by hello'

echo "--- a parameter's functions may allocate before the init and after the exit"
insmod odd-one.ko early=1 early=2
rmmod odd_one
logged 'odd_one: its parameter is freed'
allow 'cannot set a handler'
if insmod hello.ko call=set_handler; then fail 'a handler was set too early'; fi
dmesg -c | grep 'sgipool: cannot set a handler'
is_gone hello

echo '--- a host with only an exit unloads, and one with only an init stays'
insmod only-exit.ko
[ -e "$ODD/classes" ] || fail 'sgipool has not started'
rmmod odd_one
logged 'odd_one: only an exit'
is_gone odd_one
insmod only-init.ko
logged 'odd_one: only an init'
if rmmod odd_one; then fail 'a module without an exit was unloaded'; fi
