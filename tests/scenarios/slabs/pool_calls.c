// SPDX-License-Identifier: GPL-2.0
/* The slab calls of a file that Kbuild gives the drop-in header and SGIPOOL_DROPIN_ALL_CACHES. */
#define SLAB_CALLS	pool_calls
#include "tests/slab_calls.h"
