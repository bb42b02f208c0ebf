// SPDX-License-Identifier: GPL-2.0
/*
 * collect COUNT: run in a guest, waits for that many NetFlow v5 records on the
 * loopback. Fails if a record is not of one packet, or if the records stop coming.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdlib.h>
#include <sys/time.h>

#define PORT		2055
#define MAX_RECORDS	30

/* As on the wire: the numbers are big-endian. */
struct export {
	unsigned short version, count;
	char rest[20];
	struct {
		char before[16];
		unsigned int packets;
		char after[28];
	} records[MAX_RECORDS];
};

int main(int argc, char **argv)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(PORT),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = socket(AF_INET, SOCK_DGRAM, 0), buffer = 4 << 20;
	struct timeval patience = { .tv_sec = 120 };
	struct export export;
	long missing;

	if (argc != 2)
		errx(2, "usage: collect COUNT");
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &buffer, sizeof(buffer)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "cannot open the socket");

	for (missing = atol(argv[1]); missing > 0; missing -= ntohs(export.count)) {
		if (recv(fd, &export, sizeof(export), 0) < 0)
			err(1, "%ld records are missing", missing);
		if (ntohs(export.version) != 5 || ntohs(export.count) > MAX_RECORDS)
			errx(1, "this is not NetFlow v5");
		for (int i = 0; i < ntohs(export.count); i++)
			if (ntohl(export.records[i].packets) != 1)
				errx(1, "a flow has the wrong number of packets");
	}
	if (missing)
		errx(1, "there are too many records");
	return 0;
}
