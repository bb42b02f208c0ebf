/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Inline code makes some structures and constants part of the binary interface.
 * Every client refers to a symbol that is named after them, and sgipool.ko
 * exports only its own. The module loader thus refuses a client that was built
 * against another layout, with or without CONFIG_MODVERSIONS.
 */
#ifndef _SGIPOOL_LAYOUT_H
#define _SGIPOOL_LAYOUT_H

/* Raise this when the inline code changes its meaning but no structure changes. */
#define __SGIPOOL_REVISION	7

/* The assertion below keeps this equal to __SGIPOOL_FINGERPRINT. */
#define __SGIPOOL_LAYOUT	719220

#define __SGIPOOL_FINGERPRINT							\
	(__SGIPOOL_REVISION * 100000 +						\
	 __SGIPOOL_GRAIN * 3 + __SGIPOOL_CLASSES * 5 +				\
	 offsetof(struct __sgipool_list, decoder) * 7 +				\
	 sizeof(struct __sgipool_list) * 11 +					\
	 offsetof(struct __sgipool_list, head) * 13 +				\
	 offsetof(struct __sgipool_list, allocs) * 17 +				\
	 offsetof(struct __sgipool_list, room) * 19 +				\
	 offsetof(struct __sgipool_list, encoder) * 23 +				\
	 offsetof(struct __sgipool_list, link_offset) * 29 +			\
	 sizeof(struct __sgipool_entry) * 31 +					\
	 offsetof(struct __sgipool_entry, size) * 37 +				\
	 offsetof(struct __sgipool_entry, pop_from) * 41 +			\
	 offsetof(struct __sgipool_entry, clears) * 79 +			\
	 sizeof(struct sgipool_cache_args) * 43 +				\
	 offsetof(struct sgipool_cache_args, flags) * 47 +			\
	 offsetof(struct sgipool_cache_args, init_once) * 53 +			\
	 offsetof(struct sgipool_cache_args, reserve) * 59 +			\
	 offsetof(struct sgipool_cache_args, limit) * 61 +			\
	 offsetof(struct sgipool_cache_args, slab_flags) * 67 +			\
	 sizeof(struct sgipool_oom_handler) * 71 +				\
	 sizeof(struct sgipool_watch) * 73)

/* The number is taken on 64-bit kernels; any change to the source shows there. */
static_assert(BITS_PER_LONG != 64 || __SGIPOOL_LAYOUT == __SGIPOOL_FINGERPRINT,
	      "the layout has changed: set __SGIPOOL_LAYOUT to the new fingerprint");

#define __sgipool_layout	__PASTE(__sgipool_layout_, __SGIPOOL_LAYOUT)

extern const char __sgipool_layout;
static const char *const __sgipool_layout_needed __used = &__sgipool_layout;

#endif /* _SGIPOOL_LAYOUT_H */
