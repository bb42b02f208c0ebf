/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model, for spin, of a cache's limit and its waiters: limit.c and wake.c.
 * "tests/run model" searches it. Change it whenever the protocol changes.
 *
 * Tasks charge and free for ever, one object or a bulk of two, and any task may free any
 * object. The room is an exact count, or is spread as a spare and two CPUs' credit.
 * A task may also join the queue, and sleep until it is served or its time is out.
 *
 * Under the limit's lock, a server marks a waiter as granted and puts it on the due list.
 * After the lock, it wakes that list, or leaves that to an irq_work, which runs at any later
 * time. A waiter lives on its stack. Before it returns, it passes through the limit's lock,
 * and only then takes itself off the due list.
 *
 * The assertions check that:
 *  - no more objects are charged, or live, than the limit;
 *  - a charge is refused only at a moment when the room is lacking;
 *  - whenever nothing runs, no room has been lost or made up;
 *  - whenever nothing runs, no sleeper has been served, and the first in the queue does not fit;
 *  - a waiter gets all that it asked for or nothing, and is told which;
 *  - nobody touches a waiter that has returned.
 *
 * What is simplified or left out:
 *  - Accesses happen in program order, so no barrier is tested.
 *  - A cmpxchg() loop on the count is one step, since a round that fails changes nothing.
 *  - Whatever happens under the due list's lock is one step. So is waking one waiter from it,
 *    which the code does just after that lock, through the task and under RCU.
 *  - Any charge of the exact count may try to spread, and a grant of credit is 0 or 1.
 *    The real thresholds would need a far larger limit.
 *  - A task may join the queue whether or not a charge has failed. A charge that comes before
 *    the wait, or after a time-out, is a call of its own. A signal acts as a time-out.
 *  - The limit never changes. Handlers, the nolock calls and clients' mistakes are
 *    left out.
 *
 * The sizes come from the command line: TASKS, WAITERS (the first so many tasks may wait),
 * CALLERS (the last so many may charge and free), LIMIT, and SPREADING (0 for a limit that
 * stays exact). Defining a BUG_ name breaks one rule of the protocol, to show that the
 * search notices.
 */

#define CPUS		2		/* spreading and gathering name each of them */
#define BULK		2
#define SPREAD		255		/* the count, while the room is spread */
#define BIT(task)	(1 << (task))
#define ME		BIT(_pid)
#define FIRST		queue[0]
#define IS_WAITER	(_pid < WAITERS)
#define IS_CALLER	(_pid >= TASKS - CALLERS)

#ifdef BUG_CREDIT_BY_STORE
#define CREDIT_UNCHANGED	true
#else
#define CREDIT_UNCHANGED	(credit[cpu] == seen)
#endif

#ifdef BUG_SPREAD_WITH_WAITERS
#define MAY_SPREAD		(charged != SPREAD)
#else
#define MAY_SPREAD		(charged != SPREAD && !wanted)
#endif

#ifdef BUG_NO_SECOND_LOOK
#define SECOND_LOOK		false
#else
#define SECOND_LOOK		wanted
#endif

byte charged, spare;
byte credit[CPUS];	/* 0 while the count is exact, and else 1 more than the CPU's room */
bool locked;
byte queue[TASKS], queued, wanted;
byte asked[TASKS];	/* by each task's waiter, or 0 if it has none */
byte granted, due;	/* sets of waiters */
byte dozing;		/* the set of tasks whose state is not TASK_RUNNING */
byte running;		/* the set of those that are in a call, and not asleep */
bool work_pending;

/* Only the assertions need these. */
byte live;		/* objects that clients hold */
byte taken;		/* those, and the ones that calls have charged or have yet to uncharge */
byte given[TASKS];	/* what has been charged for each waiter */

/* Used only within one atomic step, so they are no part of the state. */
hidden byte each, total;

#define FITS(n)		(charged != SPREAD && charged + (n) <= LIMIT)

inline take(count)
{
	taken = taken + count;
	assert(taken <= LIMIT)
}

inline touch(waiter)
{
	assert(asked[waiter])
}

/*
 * A step makes at most one access that could race. Braces marked d_step join it to the lock,
 * to what only the lock's holder sees, and to local variables. These are cleared after use,
 * so that equal states look equal.
 */
inline lock()
{
	d_step { !locked -> locked = true }
}

/* Needs the lock. */
inline gather()
{
	if
	:: charged == SPREAD ->
		d_step { spare = spare + credit[0] - 1; credit[0] = 0 }
#ifndef BUG_GATHER_SKIPS_CPU
		d_step { spare = spare + credit[1] - 1; credit[1] = 0 }
#endif
		d_step { charged = LIMIT - spare; spare = 0 }
	:: else
	fi
}

inline spread()
{
	if
	:: d_step { !locked && MAY_SPREAD -> locked = true; spare = LIMIT - charged; charged = SPREAD }
		credit[0] = 1;
		d_step { credit[1] = 1; locked = false }
	:: true
	fi
}

/* A task may move at any time, so it may use either CPU's credit. */
inline read_credit()
{
	if
	:: d_step { cpu = 0; seen = credit[0] }
	:: d_step { cpu = 1; seen = credit[1] }
	fi
}

inline forget_credit()
{
	cpu = 0;
	seen = 0
}

inline refuse()
{
	assert(taken + n > LIMIT);
	n = 0
}

inline charge_spare()
{
	lock();
	if
	:: d_step { charged == SPREAD && spare >= n -> spare = spare - n; take(n) }
		if
		:: d_step { spare -> spare--; credit[0]++; locked = false }
		:: d_step { spare -> spare--; credit[1]++; locked = false }
		:: locked = false
		fi
	:: else ->
#ifndef BUG_REFUSE_UNGATHERED
		gather();
#endif
		if
		:: d_step { FITS(n) -> charged = charged + n; take(n); locked = false }
		:: d_step { !FITS(n) -> refuse(); locked = false }
		fi
	fi
}

/* Clears @n if it refuses. */
inline charge()
{
	if
	:: d_step { FITS(n) -> charged = charged + n; take(n) }
#if SPREADING
		spread()
	:: charged == SPREAD ->
		read_credit();
		if
		:: d_step { seen > n && CREDIT_UNCHANGED -> credit[cpu] = seen - n; take(n); forget_credit() }
		:: d_step { seen <= n || !CREDIT_UNCHANGED -> forget_credit() }
			charge_spare()
		fi
#endif
	:: d_step { charged != SPREAD && !FITS(n) -> refuse() }
	fi
}

inline dequeue(waiter)
{
	touch(waiter);
	wanted = wanted - asked[waiter];
	each = 0;
	do
	:: queue[each] != waiter -> each++
	:: else -> break
	od;
	queued--;
	do
	:: each < queued -> queue[each] = queue[each + 1]; each++
	:: else -> break
	od;
	queue[queued] = 0
}

/* Moves any one waiter from the due list, which must not be empty, to @other. */
inline take_due()
{
	do
	:: due >> (other + 1) -> other++
	:: due & BIT(other) -> break
	od;
	due = due & ~BIT(other)
}

inline wake()
{
	touch(other);
	dozing = dozing & ~BIT(other);
	running = running | BIT(other);
	other = 0
}

inline wake_due()
{
	do
#ifdef BUG_WAKE_OUTSIDE_LOCK
	:: atomic { due -> take_due() }
		d_step { wake() }
#else
	:: atomic { due -> take_due(); wake() }
#endif
	:: !due -> break
	od
}

/* Needs the lock, and drops it. Uncharges @freed objects, and serves the waiters that then fit. */
inline serve()
{
	do
	:: d_step {
		queued && FITS(asked[FIRST] - freed) ->
		other = FIRST;
		charged = charged + asked[other] - freed;
		taken = taken - freed;
		freed = 0;
		given[other] = given[other] + asked[other];
		take(asked[other])
	   }
		d_step { dequeue(other) }
		d_step { touch(other); granted = granted | BIT(other) }
		d_step { touch(other); due = due | BIT(other); other = 0; served = true }
	:: else -> break
	od;
	atomic {
		if
		:: charged == SPREAD -> spare = spare + freed
		:: else -> charged = charged - freed
		fi;
		taken = taken - freed;
		freed = 0;
		locked = false
	}
	if
	:: d_step { served -> served = false }
		wake_due()
	:: d_step { served -> served = false; work_pending = true }
	:: else
	fi
}

inline uncharge_shared()
{
	if
	:: !wanted ->
		if
		:: d_step { charged != SPREAD -> charged = charged - freed; taken = taken - freed; freed = 0 }
		:: else
		fi
	:: else
	fi;
	if
	:: freed || SECOND_LOOK -> lock(); serve()
	:: else
	fi
}

inline uncharge()
{
#if SPREADING
	read_credit();
	if
	:: d_step {
		seen && CREDIT_UNCHANGED ->
		credit[cpu] = seen + freed;
		taken = taken - freed;
		freed = 0;
		forget_credit()
	   }
	:: d_step { !seen || !CREDIT_UNCHANGED -> forget_credit() }
		uncharge_shared()
	fi
#else
	uncharge_shared()
#endif
}

inline join()
{
	lock();
#if SPREADING && !defined(BUG_JOIN_UNGATHERED)
	gather();
#endif
	d_step { asked[_pid] = n; queue[queued] = _pid; queued++; wanted = wanted + n; n = 0 }
	serve()
}

inline sleep()
{
	do
#ifdef BUG_TEST_BEFORE_STATE
	:: granted & ME -> break
	:: else ->
		dozing = dozing | ME;
#else
	:: dozing = dozing | ME;
		if
		:: granted & ME -> break
		:: else
		fi;
#endif
		running = running & ~(dozing & ME);
		if
		:: running & ME
		:: running = running | ME; break	/* the time is out */
		fi
	od;
	dozing = dozing & ~ME
}

/* Sets @n to what the waiter was granted. */
inline leave()
{
#ifdef BUG_OFF_DUE_BEFORE_LOCK
	due = due & ~ME;
#endif
	if
#ifdef BUG_GRANTED_SKIPS_LOCK
	:: d_step { granted & ME -> n = asked[_pid] }
#else
	:: d_step { !locked && (granted & ME) -> n = asked[_pid] }
#endif
#ifdef BUG_TIME_OUT_DROPS_GRANT
	:: !locked && (granted & ME)
#endif
	:: d_step { !locked && !(granted & ME) -> locked = true; dequeue(_pid) }
#ifdef BUG_LEAVE_SERVES_NOBODY
		locked = false
#else
		serve()
#endif
	fi;
	atomic {
#if !defined(BUG_STAYS_DUE) && !defined(BUG_OFF_DUE_BEFORE_LOCK)
		due = due & ~ME;
#endif
		assert(given[_pid] == n && (n == 0 || n == asked[_pid]));
		granted = granted & ~ME;
		given[_pid] = 0;
		asked[_pid] = 0
	}
}

/* Starts a call, and chooses how many objects it is for. */
inline begin(size)
{
	running = running | ME;
	if
	:: size = 1
	:: BULK <= LIMIT -> size = BULK
	fi
}

active [TASKS] proctype task()
{
	byte n, freed, cpu, seen, other;
	bool served;

	do
	:: if
		:: atomic { IS_CALLER -> begin(n) }
			charge()
		:: atomic {
			IS_CALLER && live ->
			begin(freed);
			freed = (freed < live -> freed : live);
			live = live - freed
		   }
			uncharge()
#if WAITERS
		:: atomic { IS_WAITER -> begin(n) }
			join();
			sleep();
			leave()
#endif
		fi;
		atomic { live = live + n; assert(live <= LIMIT); n = 0; running = running & ~ME }
	od
}

/* It may be raised again as soon as it has started. */
active proctype irq_work()
{
	byte other;

end:	do
	:: d_step { work_pending -> work_pending = false; running = running | ME }
		wake_due();
		running = running & ~ME
	od
}

/* If no task calls again, and no time-out is set, a state in which nothing runs lasts for ever. */
active proctype at_rest()
{
end:	do
	:: d_step {
		!running && !work_pending ->
		assert(!granted);
		assert(!queued || live + asked[FIRST] > LIMIT);
		total = (charged == SPREAD -> spare : LIMIT - charged);
		for (each : 0 .. CPUS - 1) {
			total = total + credit[each] - (charged == SPREAD)
		}
		assert(live + total == LIMIT)
	   }
	od
}
