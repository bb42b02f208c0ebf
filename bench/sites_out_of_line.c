// SPDX-License-Identifier: GPL-2.0
/* The call sites once more, with no inline code. */
#define SGIPOOL_OUT_OF_LINE
#include "sites.c"
