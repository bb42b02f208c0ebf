// SPDX-License-Identifier: GPL-2.0
/* The same source, which Kbuild compiles here with both switches. */
#include "dropin_header.c"
