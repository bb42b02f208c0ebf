// SPDX-License-Identifier: GPL-2.0
/*
 * flood FIRST COUNT: run in a guest, sends one UDP packet of each of COUNT flows over
 * its loopback. Flow N goes to 127.1.0.0 + N. Prints how many packets arrived.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define PORT		9
#define FIRST_ADDRESS	0x7f010000
#define MAX_FLOWS	0xfe0000	/* keeps every address in 127.0.0.0/8 */

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	struct sockaddr *to = (struct sockaddr *)&address;
	int sender = socket(AF_INET, SOCK_DGRAM, 0), receiver = socket(AF_INET, SOCK_DGRAM, 0);
	unsigned long first, count, arrived = 0;
	char payload[32] = { };

	if (argc != 3)
		errx(2, "usage: flood FIRST COUNT");
	first = strtoul(argv[1], NULL, 10);
	count = strtoul(argv[2], NULL, 10);
	if (first > MAX_FLOWS || count > MAX_FLOWS - first)
		errx(2, "there are only %d flows", MAX_FLOWS);
	if (sender < 0 || receiver < 0 || bind(receiver, to, sizeof(address)))
		err(1, "cannot open the sockets");

	for (unsigned long flow = first; flow < first + count; flow++) {
		address.sin_addr.s_addr = htonl(FIRST_ADDRESS + flow);
		if (sendto(sender, payload, sizeof(payload), 0, to, sizeof(address)) > 0)
			arrived += recv(receiver, payload, sizeof(payload), 0) > 0;
		else if (errno != EPERM)	/* netfilter dropped it */
			err(1, "flow %lu", flow);
	}
	printf("%lu\n", arrived);
	return 0;
}
