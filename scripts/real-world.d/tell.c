// SPDX-License-Identifier: GPL-2.0
/* tell: run in a guest, passes its standard input to the plugin in count.c. */
#include <stdio.h>

#include "tell.h"

#define QUOTE(...)	#__VA_ARGS__
#define STRING(...)	QUOTE(__VA_ARGS__)

int main(void)
{
	static _Alignas(256) char bytes[256];
	int byte;

	while ((byte = getchar_unlocked()) != EOF) {
		unsigned long base = (unsigned long)&bytes[byte] - TELL_OFFSET;

		asm volatile(".byte " STRING(TELL_CODE) : : "a" (base) : "cc");
	}
	return ferror(stdin);
}
