// SPDX-License-Identifier: GPL-2.0
/* The same code as slub.c, which Kbuild gives the drop-in header and pool pages. */
#define KMEM_SIDE dropin_side
#include "kmem_side.h"
