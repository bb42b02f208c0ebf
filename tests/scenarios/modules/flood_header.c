// SPDX-License-Identifier: GPL-2.0
/* The same code, with the drop-in header alone. */
#include "sgipool_dropin.h"

#define slab_source header_source
#include "flood_slab.c"
