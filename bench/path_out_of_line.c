// SPDX-License-Identifier: GPL-2.0
/* sgipool's paths once more, with no inline code. */
#define SGIPOOL_OUT_OF_LINE
#define CALLS	out_of_line_calls
#include "path_inline.c"
