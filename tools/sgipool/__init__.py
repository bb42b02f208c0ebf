# SPDX-License-Identifier: GPL-2.0
"""sgipool's user-space tools: the commands sgipool-top and sgipool-advise, and a drgn module."""
