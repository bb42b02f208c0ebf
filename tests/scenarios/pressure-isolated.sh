# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A real-time task on an isolated CPU cannot keep idle memory from a process.
# kernels: stock-6.*
# skip: i386: the kernel has no nohz_full
# guest: --append isolcpus=2,3 --append nohz_full=3 --append trace_event=workqueue,timer_expire_entry

load
squeeze_poller 3
