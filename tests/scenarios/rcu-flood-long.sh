# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Over a minute of RCU frees on every CPU, the backlog levels off.
# kernels: none
# guest: --memory 1024

load
flood 60 native destructor header dropin
