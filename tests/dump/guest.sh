# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Load two copies of sgipool, each with a witness, and crash while their threads run.

taskset -p 1 $$ >/dev/null
insmod /sgipool.ko sample_ms=0
insmod /witness.ko
insmod /hermit.ko sgipool_sample_ms=0
echo c >/proc/sysrq-trigger
