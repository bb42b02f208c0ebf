/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asks the compiler what the kernel's headers declare, where there is no macro to test.
 * The answers are constants for C, not for the preprocessor. Nothing here is for clients.
 */
#ifndef _SGIPOOL_PROBE_H
#define _SGIPOOL_PROBE_H

/*
 * SGIPOOL_PROBE(answer, type, function, parameters...) makes @answer true if a header that
 * has been read declares @function. Either way it is declared afterwards, so that a call
 * under "if (answer)" compiles.
 *
 * A declaration with empty parentheses keeps the prototype of an earlier one. If there was
 * none, its type matches any parameters, even those that no function has.
 */
#ifdef __CHECKER__
#define SGIPOOL_PROBE(answer, type, function, ...)	\
	enum { answer = true };				\
	type function(__VA_ARGS__)
#else
struct sgipool_no_parameter;

#define SGIPOOL_PROBE(answer, type, function, ...)					\
	_Pragma("GCC diagnostic push")							\
	_Pragma("GCC diagnostic ignored \"-Wstrict-prototypes\"")			\
	type function();								\
	enum { answer = !__same_type(function, type (struct sgipool_no_parameter *)) };	\
	type function(__VA_ARGS__);							\
	_Pragma("GCC diagnostic pop")							\
	static_assert(true)
#endif

/* @function if it has this @type, and else a null pointer, for a call that is never reached. */
#define sgipool_if_type(type, function) \
	_Generic(&(function), type *: (function), default: (type *)0)

#endif /* _SGIPOOL_PROBE_H */
