# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Run drgn in the guest, on its own kernel, while a witness's threads run.

# look COMMAND...
look() {
	PYTHONPATH=/opt/drgn python3 -m drgn -k --no-default-symbols -s /vmlinux -s /sgipool.ko \
		/opt/tools/sgipool/dump/__main__.py "$@"
}

taskset -p 1 $$ >/dev/null
insmod /sgipool.ko sample_ms=0
insmod /witness.ko
expect_eq "$(look objects plain | wc -l)" "$(cell caches plain live)" "the number of live objects"
look check
