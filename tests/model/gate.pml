/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model, for spin, of the gate that protects each CPU's list of free objects.
 * tests/model/run searches it. Change it whenever the protocol changes.
 *
 * A task, a softirq, a hard interrupt and an NMI allocate and free for ever.
 * Each may interrupt those before it between any two loads or stores of a
 * list, also between the reading and the shutting of the gate. A context that
 * finds the gate shut uses the shared tier. The task also drains the list, and
 * changes CPU wherever preemption is on, such as in the middle of a refill.
 * A refill may bring objects of any node, and so change the list's owner.
 *
 * The assertions check that:
 *  - no object is in two places, and so none is handed out twice;
 *  - no object is lost;
 *  - a list and its spare batch hold only objects of the owner in the gate;
 *  - between calls, every gate is open and every length is right.
 *
 * What is simplified or left out:
 *  - The depot and the pages are one set, which changes atomically. Their locks
 *    are not modelled.
 *  - Interrupts arrive on the task's CPU, and the other CPU is idle meanwhile.
 *    CPUs share nothing but that set, so running them together adds nothing.
 *  - Accesses happen in program order. Only its own CPU touches a list, and the
 *    C code has a compiler barrier after shutting the gate and before opening it.
 *  - The slow pop stands for the inline one too, which makes the same accesses
 *    but leaves the spare alone. One length stands for a list's two counters.
 *  - Clients make no mistakes. Link encoding, debug modes and CPU hotplug are
 *    left out.
 *
 * The sizes come from the command line: CONTEXTS (the first so many of the four),
 * CPUS, NODES, OBJECTS (at most 7) and BATCH. Defining a BUG_ name breaks one
 * rule of the protocol, to show that the search notices.
 */

#define TASK		0		/* a context's _pid is its priority */
#define NONE		0		/* objects are numbered from 1 */
#define SHUT		NODES		/* an open gate holds a node's number */
#define ALL		((2 << OBJECTS) - 2)
#define BIT(obj)	(1 << (obj))
#define NODE(obj)	((obj) % NODES)
#define HOME(cpu)	((cpu) % NODES)

#ifdef BUG_POP_IGNORES_GATE
#define MAY_POP(gate)		true
#else
#define MAY_POP(gate)		(gate != SHUT)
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

/* Used only within one atomic step, so they are no part of the state. */
hidden byte cursor, following, count, seen, each;

#define list		lists[cpu]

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
inline open()
{
	d_step { list.gate = owner; owner = 0 }
}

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

/* Empties the list and the spare, and gives the list back to its home node. */
inline drain()
{
	owner = list.gate;
	d_step { assert(owner != SHUT); list.gate = SHUT; owner = HOME(cpu) }
	obj = list.head;
	list.head = NONE;
	list.length = 0;
	chain = list.spare;
	list.spare = NONE;
	open();
	shared_put(obj);
	shared_put(chain)
}

/* Sets @obj to an object of the list or the spare, if it can. */
inline pop()
{
	owner = list.gate;
	if
	:: d_step { MAY_POP(owner) -> list.gate = SHUT }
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
	:: else -> owner = 0
	fi
}

/* Makes the chain at @obj the list and pops from it. If it cannot, @length stays set. */
inline install()
{
	owner = list.gate;
	if
	:: d_step { owner != SHUT -> list.gate = SHUT }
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
	:: else -> owner = 0
	fi
}

/* The inline free. Clears @obj if the list took it. */
inline push()
{
	if
	:: MAY_PUSH(list.gate, obj) ->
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

/* The slow free. A full list becomes the spare, and the old spare is given back. */
inline push_slow()
{
	owner = list.gate;
	if
	:: d_step { owner != SHUT -> list.gate = SHUT }
		if
		:: owner == NODE(obj) ->
			if
			:: list.length == BATCH ->
				chain = list.spare;
				tmp = list.head;
				list.head = NONE;
				list.length = 0;
				d_step { list.spare = tmp; tmp = 0 }
			:: else
			fi;
			relink()
		:: else
		fi;
		open()
	:: else -> owner = 0
	fi;
	d_step { chain = (obj -> obj : chain); obj = NONE }
	shared_put(chain)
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
		assert(NODE(cursor) == lists[each].gate);
		cursor = link[cursor];
		count++
	:: else -> break
	od;
	assert(count == expected)
}

/* Holds whenever no context is inside a call. */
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
	:: else -> free()
	fi;
	d_step { running = interrupted; interrupted = 0 }
}

/* A context cannot run while one of a higher priority is inside a call. */
active [CONTEXTS] proctype context() provided (_pid >= running)
{
	byte interrupted, owner, obj, chain, length, tmp;

	if
	:: _pid == TASK -> lists[CPUS - 1].gate = HOME(CPUS - 1)
	:: else
	fi;
	do
	:: atomic { _pid < CONTEXTS - 1 -> enter() }
		call()
	:: atomic { _pid == CONTEXTS - 1 -> enter(); call() }	/* nothing interrupts the last */
	:: _pid == TASK -> drain()
	:: d_step { MIGRATE }
	:: d_step { _pid == TASK -> check_all() }
	od
}
