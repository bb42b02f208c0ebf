// SPDX-License-Identifier: GPL-2.0
/* Add a key of the type dns_resolver, and unlink it. The key code then frees its payload. */
#include <linux/keyctl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	static const char answer[] = "192.0.2.1";
	long key = syscall(SYS_add_key, "dns_resolver", "example", answer, sizeof(answer),
			   KEY_SPEC_PROCESS_KEYRING);

	if (key < 0 || syscall(SYS_keyctl, KEYCTL_UNLINK, key, KEY_SPEC_PROCESS_KEYRING)) {
		perror("add_key");
		return 1;
	}
	return 0;
}
