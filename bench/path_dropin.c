// SPDX-License-Identifier: GPL-2.0
/* The slab allocator's paths once more. Kbuild gives this file the drop-in header. */
#define CALLS	dropin_calls
#include "path_slub.c"
