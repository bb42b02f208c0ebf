# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A real-time task that never leaves its CPU cannot keep idle memory from a process.

load
squeeze_poller 1
