// SPDX-License-Identifier: GPL-2.0
/* The same paths once more. Kbuild gives this file the drop-in header and its switches. */
#define CALLS	dropin_calls
#include "path_slub.c"
