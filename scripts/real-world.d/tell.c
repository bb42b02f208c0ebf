// SPDX-License-Identifier: GPL-2.0
/* tell: run in a guest, passes its standard input to the plugin in count.c. */
#include <stdio.h>

#include "tell.h"

int main(void)
{
	static char buffer[512];
	unsigned long bytes = ((unsigned long)buffer + 255) & ~255UL;
	int byte;

	while ((byte = getchar_unlocked()) != EOF)
		asm volatile("cmpb $0x47, %c0(%%rax)"
			     : : "i" (TELL_OFFSET), "a" (bytes + byte - TELL_OFFSET) : "cc");
	return ferror(stdin);
}
