// SPDX-License-Identifier: GPL-2.0
/* The slab calls of code that knows nothing of sgipool. */
#define SLAB_CALLS	plain_calls
#include "tests/slab_calls.h"
