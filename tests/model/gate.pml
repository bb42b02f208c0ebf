/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model, for spin, of the gate that protects each CPU's list of free objects.
 * "tests/run model" searches it. Change it whenever the protocol changes.
 *
 * A task, a softirq, a hard interrupt and an NMI allocate and free for ever.
 * Each may interrupt those before it between any two loads or stores of a
 * list, also between the reading and the shutting of the gate. A context that
 * finds the gate shut uses the shared tier. The task changes CPU wherever
 * preemption is on, such as in the middle of a refill. A refill may bring
 * objects of any node, and so change the list's owner, and a free may change it
 * back. One kind of interrupt may also be an IPI, which drains the list.
 *
 * Ageing runs on some other CPU, at the same time as all of these. It parks an
 * open gate, waits for a grace period, and drains a list that is still parked.
 *
 * The assertions check that:
 *  - no object is in two places, and so none is handed out twice;
 *  - no object is lost;
 *  - a list and its spare batch hold only objects of the owner in the gate;
 *  - between calls, no gate is shut and every length is right.
 *
 * What is simplified or left out:
 *  - The depot and the pages are one set, which changes atomically. Their locks
 *    are not modelled.
 *  - Interrupts arrive on the task's CPU, and the other CPU is idle meanwhile.
 *    CPUs share nothing but that set, so running them together adds nothing.
 *    For the same reason only CPU 0 is aged.
 *  - Accesses happen in program order. On one CPU, the C code has a compiler
 *    barrier after shutting the gate and before opening it. Between CPUs, a list
 *    changes hands by a grace period, or by a release and a cmpxchg().
 *  - The grace period is the shortest possible. It starts as the gate is parked,
 *    and waits only for those that have read a gate and not yet left it.
 *  - An interrupt always tries to unpark. One that declines acts as at a shut gate.
 *  - The slow pop stands for the inline one too, which makes the same accesses
 *    but leaves the spare and a parked gate alone. One length stands for a list's room.
 *  - A CPU's remote list is left out. It is one more list behind the same gate.
 *  - Clients make no mistakes. Link encoding, debug modes and CPU hotplug are
 *    left out.
 *
 * The sizes come from the command line: CONTEXTS (the first so many of the four),
 * CPUS, NODES, OBJECTS (at most 7), BATCH and AGEING (0 or 1). Defining a BUG_
 * name breaks one rule of the protocol, to show that the search notices.
 */

#define TASK		0		/* a context's _pid is its priority */
#define IPI		(CONTEXTS > 2 -> 2 : 1)
#define NONE		0		/* objects are numbered from 1 */
#define SHUT		NODES		/* an open gate holds a node's number */
#define PARKED(node)	(SHUT + 1 + (node))
#define OWNER(gate)	((gate) % (SHUT + 1))
#define ALL		((2 << OBJECTS) - 2)
#define BIT(obj)	(1 << (obj))
#define NODE(obj)	((obj) % NODES)
#define HOME(cpu)	((cpu) % NODES)

#ifdef BUG_POP_IGNORES_GATE
#define POP_MAY_ENTER(gate)	(gate <= SHUT)
#else
#define POP_MAY_ENTER(gate)	(gate < SHUT)
#endif

#ifdef BUG_UNPARK_BY_STORE
#define MAY_UNPARK(was)		true
#else
#define MAY_UNPARK(was)		(list.gate == was)
#endif

#ifdef BUG_NO_GRACE_PERIOD
#define GRACE_PERIOD_OVER	true
#else
#define GRACE_PERIOD_OVER	(!awaited)
#endif

#ifdef BUG_IPI_CHANGES_OWNER
#define AFTER_IPI(gate)		HOME(cpu)
#else
#define AFTER_IPI(gate)		gate
#endif

#ifdef BUG_PUSH_IGNORES_GATE
#define MAY_PUSH(gate, obj)	true
#else
#define MAY_PUSH(gate, obj)	(gate == NODE(obj))
#endif

#ifdef BUG_INTERRUPT_CHANGES_OWNER
#define MAY_CHANGE_OWNER	true
#else
#define MAY_CHANGE_OWNER	(_pid == TASK)
#endif

typedef List {
	byte gate, head, length, spare
}

List lists[CPUS];
byte link[OBJECTS + 1];
byte shared = ALL;	/* the set of objects in the depot and the pages */
byte live;		/* the set of objects that clients hold */
byte cpu;		/* the task's CPU */
byte running;		/* the priority of the innermost context */
byte inside;		/* the set of contexts that have read a gate, with preemption off */
byte awaited;		/* those of them that the grace period waits for */
bool draining;		/* ageing has the gate, or objects */

/* Used only within one atomic step, so they are no part of the state. */
hidden byte cursor, following, count, seen, each;

#define list		lists[cpu]
#define aged		lists[0]

/* Adds @obj to @set. It must be neither there, nor live, nor in the shared tier. */
inline add(set, obj)
{
	assert(!((set | live | shared) & BIT(obj)));
	set = set | BIT(obj)
}

/* Moves any one object from @set, which must not be empty, to @obj. */
inline take_any(set, obj)
{
	obj = 1;
	do
	:: set >> (obj + 1) -> obj++
	:: set & BIT(obj) -> break
	od;
	set = set & ~BIT(obj)
}

/* Takes a chain of up to BATCH objects of one node from the shared tier. */
inline shared_get()
{
	take_any(shared, obj);
	length = 1;
	for (tmp : 1 .. OBJECTS) {
		if
		:: length < BATCH && (shared & BIT(tmp)) && NODE(tmp) == NODE(obj) ->
			shared = shared & ~BIT(tmp);
			link[tmp] = obj;
			obj = tmp;
			length++
		:: true
		fi
	}
	tmp = 0
}

/* Gives a chain, which may be empty, to the shared tier. */
inline shared_put(chain)
{
	d_step {
		do
		:: chain != NONE ->
			add(shared, chain);
			following = link[chain];
			link[chain] = NONE;
			chain = following
		:: else -> break
		od;
		skip
	}
}

/* Preemption is on here, so a task may move to another CPU. */
#define MIGRATE		_pid == TASK && CPUS > 1 -> cpu = (cpu + 1) % CPUS

/*
 * The list's operations. A line makes at most one access to a list or a link.
 * Braces marked d_step join it to changes of local variables, which are cleared
 * after use so that equal states look equal.
 */
inline begin()
{
	inside = inside | BIT(_pid)
}

inline end()
{
	inside = inside & ~BIT(_pid);
	awaited = awaited & ~BIT(_pid);
	owner = 0
}

inline read_gate()
{
	d_step { begin(); owner = list.gate }
}

inline open()
{
	d_step { list.gate = owner; end() }
}

/* Guards for the gate just read. An open one is shut by a store, a parked one by cmpxchg(). */
#define SHUT_IF(may)	d_step { may -> list.gate = SHUT }
#define UNPARKS		(owner > SHUT && MAY_UNPARK(owner))
#define ENTER_IF(open)	d_step { open || UNPARKS -> list.gate = SHUT; owner = OWNER(owner) }
#define ENTER		ENTER_IF(owner < SHUT)

inline unlink()
{
	obj = list.head;
	tmp = link[obj];
	d_step { list.head = tmp; tmp = 0 }
	tmp = list.length;
	d_step { list.length = tmp - 1; tmp = 0 }
	link[obj] = NONE
}

inline relink()
{
	tmp = list.head;
	list.head = obj;
	length = list.length;
	d_step { list.length = length + 1; length = 0 }
	d_step { link[obj] = tmp; obj = NONE; tmp = 0 }
}

/* Moves the objects of @from, whose gate we have shut, to @first and @second. */
inline detach(from, first, second)
{
	first = from.head;
	from.head = NONE;
	from.length = 0;
	second = from.spare;
	from.spare = NONE
}

/* Leaves the gate as it found it, open or parked. */
inline drain_by_ipi()
{
	read_gate();
	if
	:: SHUT_IF(owner != SHUT && list.gate == owner)
		detach(list, obj, chain);
		d_step { list.gate = AFTER_IPI(owner); end() }
		shared_put(obj);
		shared_put(chain)
	:: else -> d_step { end() }
	fi
}

/* Sets @obj to an object of the list or the spare, if it can. */
inline pop()
{
	read_gate();
	if
	:: ENTER_IF(POP_MAY_ENTER(owner))
		if
		:: list.head != NONE -> unlink()
		:: else ->
			tmp = list.spare;
			if
			:: d_step { tmp != NONE -> list.head = tmp; tmp = 0 }
				list.length = BATCH;
				list.spare = NONE;
				unlink()
			:: else
			fi
		fi;
		open()
	:: else -> d_step { end() }
	fi
}

/* Makes the chain at @obj the list and pops from it. If it cannot, @length stays set. */
inline install()
{
	read_gate();
	if
	:: ENTER
		if
		:: list.head == NONE ->
			if
			:: owner == NODE(obj) || (MAY_CHANGE_OWNER && list.spare == NONE) ->
				d_step { list.head = obj; owner = NODE(obj); obj = NONE }
				d_step { list.length = length; length = 0 }
				unlink()
			:: else
			fi
		:: else
		fi;
		open()
	:: else -> d_step { end() }
	fi
}

/* The inline free. Clears @obj if the list took it. */
inline push()
{
	if
	:: d_step { MAY_PUSH(list.gate, obj) -> begin() }
		list.gate = SHUT;
		if
		:: d_step { list.length != BATCH -> owner = NODE(obj) }
			relink()
		:: else -> owner = NODE(obj)
		fi;
		open()
	:: else
	fi
}

/* Makes the full list the spare, or if the depot has no room, gives back its first object. */
inline spill()
{
	if
	:: chain = list.spare;
		shared_put(chain);
		tmp = list.head;
		list.head = NONE;
		list.length = 0;
		d_step { list.spare = tmp; tmp = 0 }
	:: list.spare != NONE ->
		d_step {	/* under a lock, with interrupts off */
			chain = list.head;
			list.head = link[chain];
			link[chain] = NONE;
			add(shared, chain);
			chain = NONE
		}
		tmp = list.length;
		d_step { list.length = tmp - 1; tmp = 0 }
	fi
}

/* The slow free. For an object of the home node, a task drains a remote owner's list. */
inline push_slow()
{
	read_gate();
	if
	:: ENTER
		if
		:: owner != NODE(obj) && NODE(obj) == HOME(cpu) && MAY_CHANGE_OWNER ->
			detach(list, tmp, chain);
			shared_put(tmp);
			shared_put(chain);
			owner = HOME(cpu)
		:: else
		fi;
		if
		:: owner == NODE(obj) ->
			if
			:: list.length == BATCH -> spill()
			:: else
			fi;
			relink()
		:: else
		fi;
		open()
	:: else -> d_step { end() }
	fi;
	shared_put(obj)
}

inline alloc()
{
	pop();
	if
	:: atomic { obj == NONE && shared -> shared_get() }
		if
		:: d_step { MIGRATE }
		:: true
		fi;
		install();
		if
		:: d_step { length -> chain = link[obj]; link[obj] = NONE; length = 0 }
			shared_put(chain)
		:: else
		fi
	:: else
	fi;
	if
	:: d_step { obj != NONE -> add(live, obj); obj = NONE }
	:: else
	fi
}

inline free()
{
	push();
	if
	:: obj != NONE ->
		if
		:: d_step { MIGRATE }
		:: true
		fi;
		push_slow()
	:: else
	fi
}

inline check_chain(first, expected)
{
	cursor = first;
	count = 0;
	do
	:: cursor != NONE ->
		add(seen, cursor);
		assert(NODE(cursor) == OWNER(lists[each].gate));
		cursor = link[cursor];
		count++
	:: else -> break
	od;
	assert(count == expected)
}

/* Holds whenever no context is inside a call, and ageing is not draining. */
inline check_all()
{
	seen = 0;
	for (each : 0 .. CPUS - 1) {
		assert(lists[each].gate != SHUT);
		check_chain(lists[each].head, lists[each].length);
		check_chain(lists[each].spare, (lists[each].spare -> BATCH : 0))
	}
	assert((seen | live | shared) == ALL)
}

inline enter()
{
	interrupted = running;
	running = _pid;
	if
	:: live -> take_any(live, obj)
	:: true
	fi
}

/* One call into the allocator. A free has its object in @obj already. */
inline call()
{
	if
	:: obj == NONE -> alloc()
	:: obj == NONE && _pid == IPI -> drain_by_ipi()
	:: else -> free()
	fi;
	d_step { running = interrupted; interrupted = 0 }
}

/* Nothing interrupts the last context, so only ageing can come between its steps. */
#define UNDISTURBED	(_pid == CONTEXTS - 1 && !AGEING)

/* A context cannot run while one of a higher priority is inside a call. */
active [CONTEXTS] proctype context() provided (_pid >= running)
{
	byte interrupted, owner, obj, chain, length, tmp;

	if
	:: _pid == TASK && CPUS > 1 -> lists[CPUS - 1].gate = HOME(CPUS - 1)
	:: else
	fi;
	do
	:: atomic { !UNDISTURBED -> enter() }
		call()
	:: atomic { UNDISTURBED -> enter(); call() }
	:: d_step { MIGRATE }
	:: d_step { _pid == TASK && !draining -> check_all() }
	od
}

#if AGEING
/* A read and the cmpxchg() that follows are one step: if they disagree, nothing happens. */
active proctype ageing()
{
	byte first, second;

	do
#ifdef BUG_PARK_BY_STORE
	:: d_step { aged.gate < SHUT -> first = aged.gate }
		d_step { aged.gate = PARKED(first); first = 0; awaited = inside }
#else
	:: d_step { aged.gate < SHUT -> aged.gate = PARKED(aged.gate); awaited = inside }
#endif
	:: d_step { aged.gate > SHUT && GRACE_PERIOD_OVER -> aged.gate = SHUT; draining = true }
		detach(aged, first, second);
		aged.gate = PARKED(HOME(0));
		shared_put(first);
		atomic { shared_put(second); draining = false }
	od
}
#endif
