# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# WireGuard, built by its own Makefile, with its self-tests.

need wireguard-tools

paths=(drivers/net/wireguard/.)
# shellcheck disable=SC2016 # make expands it
kbuild='CONFIG_WIREGUARD := m
CONFIG_WIREGUARD_DEBUG := y
include $(src)/Makefile'
# Opening and closing a tunnel flips static keys.
guest=(--in-turns --program wg)

watched=wireguard
title=WireGuard

checks() {
	runs 'its self-tests pass, and a tunnel carries data while peers come and go'
}
