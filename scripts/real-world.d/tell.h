/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instruction that count.c listens for: "cmpb $0x47, TELL_OFFSET(%rax)". The
 * lowest byte of the address that it reads is the message.
 */
#ifndef TELL_H
#define TELL_H

#define TELL_OFFSET	0x53474950
#define TELL_CODE	0x80, 0xb8, 0x50, 0x49, 0x47, 0x53, 0x47

#endif /* TELL_H */
