// SPDX-License-Identifier: GPL-2.0
/* The same code, moved onto sgipool by the drop-in header. */
#include "sgipool_dropin.h"

#define slab_source dropin_source
#include "flood_slab.c"
