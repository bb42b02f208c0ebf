/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instruction that count.c listens for: "cmpb $0x47, TELL_OFFSET(%rax)", as
 * TELL_CODE encodes it. The lowest byte of the address that it reads is the message.
 */
#ifndef TELL_H
#define TELL_H

#define TELL_OFFSET	0x53474950
#define TELL_CODE	"\x80\xb8\x50\x49\x47\x53\x47"

#endif /* TELL_H */
