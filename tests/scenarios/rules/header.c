// SPDX-License-Identifier: GPL-2.0
/* The same code as slub.c, which Kbuild gives the drop-in header alone. */
#define KMEM_SIDE header_side
#include "kmem_side.h"
