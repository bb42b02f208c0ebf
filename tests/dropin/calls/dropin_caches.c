// SPDX-License-Identifier: GPL-2.0
/* The same source, which Kbuild compiles here with SGIPOOL_DROPIN_ALL_CACHES. */
#include "dropin_header.c"
