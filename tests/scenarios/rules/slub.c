// SPDX-License-Identifier: GPL-2.0
/* The side that the others are compared with. */
#define KMEM_SIDE slub_side
#include "kmem_side.h"
