# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# sgipool-top against the real module.

# says TEXT COMMAND...: COMMAND must fail with that text.
says() {
	local text="$1" output

	shift
	if output=$("$@" 2>&1); then fail "'$*' succeeded"; fi
	echo "$output" | grep -F "$text" || fail "'$output' lacks '$text'"
}

# The rows of a report are a table that "cell" can read, up to the bar.
report() {
	sgipool-top "$@" >/tmp/whole
	cat /tmp/whole
	tail -n +4 /tmp/whole >/tmp/report
}

# eventually REGEX OPTION...: wait for a report with such a line.
eventually() {
	local pattern="$1"

	shift
	for _ in $(seq 60); do
		sgipool-top -d 0 "$@" >/tmp/whole
		if grep -E "$pattern" /tmp/whole; then return; fi
		sleep 0.5
	done
	fail "no line matches '$pattern' in: $(cat /tmp/whole)"
}

# advice VIEW WORD: run the command with this word that the empty view gives.
advice() {
	sgipool-top -d 0 --view "$1" | grep "^  echo .*$2" | sed s/NAME/busy/ >/tmp/advice
	expect_eq "$(wc -l </tmp/advice)" 1 'the number of commands'
	sh /tmp/advice
}

says 'module is not loaded' sgipool-top
insmod sgipool.ko sample_ms=0

# Leave the tables and both exports on the console, from a time when nothing changed.
insmod names.ko
mkdir /tmp/capture
for _ in 1 2 3 4 5 6; do
	(cd "$TABLES" && cp classes caches slabinfo /tmp/capture)
	sgipool-top --json >/tmp/capture/json
	sgipool-top --prometheus >/tmp/capture/sgipool.prom
	if cmp "$TABLES/caches" /tmp/capture/caches && cmp "$TABLES/classes" /tmp/capture/classes; then
		tar -C /tmp/capture -cz . | base64 | sed 's/^/capture: /'
		break
	fi
done
rmmod names sgipool

insmod sgipool.ko sample_ms=0
insmod load.ko

report --sort allocs/s
expect_eq "$(values /tmp/report NAME | wc -l)" 18 'the number of rows'
expect_eq "$(values /tmp/report NAME | sed -n 1p)" busy 'the busiest row'
[ "$(cell /tmp/report busy FREES/S)" -gt 0 ] || fail 'the busy cache frees nothing'
expect_eq "$(cell /tmp/report 'a\040b\012\033[2J' LIVE)" 1000
expect_eq "$(cell /tmp/report class:40 LIVE)" 1000
expect_eq "$(cell /tmp/report class:40 ALLOCS/S)" 0
expect_eq "$(cell /tmp/report class:40 SAVED)" \
	"$(cell classes class:40 saved | awk '{ printf "%+.1fK", $1 / 1024 }')"

echo 'busy 1' >"$TABLES/fail"
eventually '^guard off   sampling off   1 over_limit   0 no_memory   1 injected$'
report -d 0 --view failures
expect_eq "$(values /tmp/report NAME | wc -l)" 2 'the number of rows that failed'
expect_eq "$(cell /tmp/report busy INJECTED)" 1
expect_eq "$(cell /tmp/report 'a\040b\012\033[2J' OVER_LIMIT)" 1

advice profile sample_ms
eventually '^guard off   sampling 100ms '
eventually '^busy +churn +load +[1-9]' --view profile
echo 0 >/sys/module/sgipool/parameters/sample_ms
rmmod load
insmod load.ko

advice holders NAME
eventually '^guard 1 of 18   sampling off '
eventually '^busy .* on +0 +0 +0$'
eventually '^busy +churn +load +[1-9]' --view holders
echo 'class:* 1' >"$TABLES/guard"
eventually '^guard 17 of 18 '
rmmod load
advice holders parameters
insmod load.ko
eventually '^guard 18 of 18 '
eventually '^class:40 +[a-z_]+ +load +1000 ' --view holders

echo 'user:x:1000:1000::/:/bin/sh' >/etc/passwd
chmod 755 / /bin
says 'permission denied' su user -c sgipool-top

umount /sys/kernel/debug
says 'debugfs is not mounted' sgipool-top
mkdir '/tmp/else where'
mount -t debugfs debugfs '/tmp/else where'
sgipool-top -d 0 | grep '^busy '
mount -t debugfs debugfs /sys/kernel/debug

# The live screen, on the serial console, lets the module go and says so.
(until stty </dev/console | grep -qe -icanon; do sleep 0.2; done && rmmod load sgipool) &
status=0
sgipool-top </dev/console >/dev/console 2>/tmp/error || status=$?
wait
expect_eq "$status $(cat /tmp/error)" '1 sgipool-top: the module is not loaded. Try: modprobe sgipool'

# A carried copy alone, as plain files in the places of debugfs and sysfs.
mount -t tmpfs copies /sys/kernel/debug
mount -t tmpfs modules /sys/module
mkdir -p /sys/module/my_nic/parameters
cp -r /tables /sys/kernel/debug/sgipool-my-nic
sed -i '2,$d' /sys/kernel/debug/sgipool-my-nic/profile
echo live >/sys/module/my_nic/initstate
echo N >/sys/module/my_nic/parameters/sgipool_guard
echo 0 >/sys/module/my_nic/parameters/sgipool_sample_ms
eventually '^node +my-nic '
advice profile sample_ms
eventually '^guard 2 of 6   sampling 100ms '
eventually '^Sampling is on in my-nic' --view profile
cp -r /tables /sys/kernel/debug/sgipool-other
eventually '^guard 4 of 12   sampling in 1 of 2 '
expect_eq "$(sgipool-top --prometheus | grep ^sgipool_up | tr '\n' ' ')" \
	'sgipool_up{copy="sgipool-my-nic"} 1 sgipool_up{copy="sgipool-other"} 1 '
chmod 700 /sys/kernel/debug
says 'permission denied' su user -c sgipool-top
umount /sys/kernel/debug /sys/module

# Lockdown spares read-only files. Hide them, as a stricter kernel would.
insmod sgipool.ko guard=1
mount -t securityfs securityfs /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
sgipool-top -d 1 | grep '^class:8 .* on '
expect_eq "$(dmesg | grep -c 'Lockdown: python3')" 1 'the number of refusals'
says 'not permitted' cat "$TABLES/fail"
mount -t tmpfs empty "$TABLES"
says 'locked down' sgipool-top
