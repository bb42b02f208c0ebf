// SPDX-License-Identifier: GPL-2.0
/* The same code, moved onto pool pages by the drop-in header. */
#define SGIPOOL_DROPIN_ALL_CACHES
#include "sgipool_dropin.h"

#define slab_source dropin_source
#include "flood_slab.c"
