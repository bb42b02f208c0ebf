/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model, for spin, of the nolock calls: core/path/nolock.c and stash.h.
 *
 * A task and an NMI on one CPU, and a task on another, allocate and free for ever. The NMI may
 * come between any two steps of its task, which cannot go on until it has returned. The
 * background refills the stash, and is interrupted by that NMI too.
 *
 * The search checks that:
 *  - no object is handed out twice;
 *  - an allocation never fails while fewer than SURE objects are out;
 *  - a call that has taken from a counter always has a slot to find, so that it never waits.
 *
 * gate.pml has the CPU's list, with NMIs. Here the list, the deferred objects and the heap are one
 * set, from which a call may or may not get an object. Defining a BUG_ name breaks one rule.
 */

#define SURE		2
#ifdef BUG_NO_EXTRA_SLOT
#define SIZE		SURE
#else
#define SIZE		(SURE + 1)
#endif
#define OBJECTS		(SIZE + 1)
#define NONE		0		/* objects are numbered from 1 */
#define BIT(obj)	(1 << (obj))

byte slots[SIZE];
byte length = SIZE, room;
byte heap = BIT(OBJECTS), live;		/* sets of objects */
byte out;		/* from the start of an allocation to the end of the free */
bool in_nmi;

hidden byte each, filled;

inline count_filled()
{
	filled = 0;
	for (each : 0 .. SIZE - 1) {
		filled = filled + (slots[each] != NONE)
	}
}

inline take_any(set)
{
	obj = 1;
	do
	:: set >> (obj + 1) -> obj++
	:: set & BIT(obj) -> break
	od;
	set = set & ~BIT(obj)
}

inline take()
{
	if
	:: d_step { length -> length--; i = length }
#ifdef BUG_ROOM_BEFORE_SLOT
		room++;
#endif
		do
		:: d_step { slots[i] != NONE -> obj = slots[i]; slots[i] = NONE; i = 0 } break
		:: d_step { slots[i] == NONE -> count_filled(); assert(filled); i = (i + SIZE - 1) % SIZE }
		od;
#ifdef BUG_ROOM_BEFORE_SLOT
		skip
#else
		room++
#endif
	:: else
	fi
}

/* Clears @obj if the stash took it. */
inline put()
{
	if
	:: d_step { room -> room--; i = SIZE - 1 - room }
		do
		:: d_step { slots[i] == NONE -> slots[i] = obj; obj = NONE; i = 0 } break
		:: d_step { slots[i] != NONE -> count_filled(); assert(filled < SIZE); i = (i + 1) % SIZE }
		od;
		length++
	:: else
	fi
}

inline give_back()
{
	heap = heap | BIT(obj) & ~BIT(NONE);
	obj = NONE
}

inline call()
{
	if
	:: d_step { out < SURE -> out++ }
		if
		:: atomic { heap -> take_any(heap) }
		:: true -> take()
		fi;
		d_step { assert(obj != NONE && !(live & BIT(obj))); live = live | BIT(obj); obj = NONE }
	:: atomic { live -> take_any(live) }
#ifndef BUG_FREE_SKIPS_STASH
		put();
#endif
		d_step { give_back(); out-- }
	:: else
	fi
}

/* Its lock lets one refill at a time. */
inline refill()
{
	atomic { heap -> take_any(heap) }
	put();
	d_step { give_back() }
}

proctype task() provided (!in_nmi)
{
	byte obj, i;

	do
	:: call()
	:: refill()
	od
}

proctype nmi()
{
	byte obj, i;

	do
	:: in_nmi = true; call(); in_nmi = false
	od
}

proctype other_cpu()
{
	byte obj, i;

	do
	:: call()
	od
}

init {
	atomic {
		for (each : 0 .. SIZE - 1) {
			slots[each] = each + 1
		}
		run task();
		run nmi();
		run other_cpu()
	}
}
