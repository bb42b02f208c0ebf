// SPDX-License-Identifier: GPL-2.0
/* The slab calls of a file that Kbuild gives the drop-in header alone. */
#define SLAB_CALLS	header_calls
#include "tests/slab_calls.h"
