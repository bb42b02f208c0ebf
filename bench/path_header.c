// SPDX-License-Identifier: GPL-2.0
/* The same paths once more. Kbuild gives this file the drop-in header, and no switch. */
#define CALLS	header_calls
#include "path_slub.c"
