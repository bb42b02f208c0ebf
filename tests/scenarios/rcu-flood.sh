# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# When every CPU frees by RCU flat out, the backlog is at most twice kfree_rcu()'s.

load
flood 3 native destructor header dropin
