# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# Search every state of the gate's model, gate.pml, at several sizes, and of nolock.pml and
# limit.pml. Then break each rule of the protocols, and show that the search finds the damage.

DEPTH=2000000
MEGABYTES=1500

# explore MODEL OPTIMIZE DEFINE...: fail unless every state was visited and no assertion failed.
explore() {
	local model=$1 optimize=$2 defines=("${@:3}")

	cd "$(mktemp -d -p "$work")" || return
	cp "$ROOT/tests/model/$model" .
	spin "${defines[@]}" -a "$model" || die "spin refused the model"
	# Partial order reduction is not valid with priorities from "provided".
	gcc "$optimize" -w -DSAFETY -DNOREDUCE "-DMEMLIM=$MEGABYTES" -o pan pan.c ||
		die "cannot build pan"
	./pan -n "-m$DEPTH" -w22 | tee report
	if [[ -f $model.trail ]]; then
		spin "${defines[@]}" -t -p "$model" | grep -E '^ *[0-9]+:' | tail -n 60
		die "the model is wrong. The last steps are above"
	fi
	! grep -Eq 'depth too small|not completed|MEMLIM|out of memory' report ||
		die "the search was cut short"
	grep -q 'errors: 0$' report || die "pan gave no verdict"
}

# search CONTEXTS CPUS NODES OBJECTS BATCH AGEING [BUG]: explore the gate's model.
search() {
	local defines=("-DCONTEXTS=$1" "-DCPUS=$2" "-DNODES=$3" "-DOBJECTS=$4" "-DBATCH=$5"
		"-DAGEING=$6")
	local optimize=-O0

	[[ ! ${7:-} ]] || defines+=("-DBUG_$7")
	# Only the longer searches repay the time that optimizing takes.
	[[ ${7:-} ]] || (($1 * $2 < 6 && $1 * $6 < 3)) || optimize=-O1
	explore gate.pml "$optimize" "${defines[@]}"
}

# search_limit TASKS WAITERS CALLERS LIMIT SPREADING [BUG]: explore the limit's model.
search_limit() {
	local defines=("-DTASKS=$1" "-DWAITERS=$2" "-DCALLERS=$3" "-DLIMIT=$4" "-DSPREADING=$5")

	[[ ! ${6:-} ]] || defines+=("-DBUG_$6")
	explore limit.pml -O0 "${defines[@]}"
}

# holds WHAT SIZE...
holds() {
	it "$1" search "${@:2}"
}

shallow_search() {
	DEPTH=100 search "$@"
}

prepare need spin gcc libc6-dev
prepare busy

# One search with every size at its largest would take too long. The numbers are
# of contexts, CPUs, nodes, objects, objects in a batch, and ageing threads.
holds 'four contexts, two CPUs and two nodes'          4 2 2 2 1 0
holds 'four contexts, with a spare batch'              4 1 1 2 1 0
holds 'three contexts, with a spare that overflows'    3 1 1 3 1 0
holds 'three contexts and two nodes, with a spare'     3 2 2 3 1 0
holds 'two contexts and two nodes, with longer chains' 2 2 2 5 2 0
holds 'ageing beside three contexts, with a spare'     3 1 1 2 1 1
holds 'ageing beside two contexts, CPUs and nodes'     2 2 2 2 1 1

# breaks WHAT SIZE... BUG
breaks() {
	it "it fails if $1" fails_with 'assertion violated' search "${@:2}"
}

# These sizes pass above. With one node, only a race can do the damage.
breaks 'a pop does not test the gate'            4 1 1 2 1 0 POP_IGNORES_GATE
breaks 'a push does not test the gate'           4 1 1 2 1 0 PUSH_IGNORES_GATE
breaks 'ageing waits for no grace period'        2 2 2 2 1 1 NO_GRACE_PERIOD
breaks 'ageing parks by a plain store'           2 2 2 2 1 1 PARK_BY_STORE
breaks 'the slow path unparks by a plain store'  2 2 2 2 1 1 UNPARK_BY_STORE
breaks 'an IPI changes the owner'                2 2 2 2 1 1 IPI_CHANGES_OWNER
it 'it fails if an interrupt may change the owner' \
	fails_with 'assertion violated.*cursor.*gate' search 3 2 2 3 1 0 INTERRUPT_CHANGES_OWNER
it 'a search that is cut short fails' fails_with 'cut short' shallow_search 2 1 1 2 1 0

it 'the stash, with an NMI and another CPU' explore nolock.pml -O1
for bug in NO_EXTRA_SLOT ROOM_BEFORE_SLOT FREE_SKIPS_STASH; do
	it "the stash fails with $bug" fails_with 'assertion violated' explore nolock.pml -O0 "-DBUG_$bug"
done

# The numbers are of tasks, those that may wait, those that may charge and free, and objects
# under the limit. The last says whether the room may be spread.
it 'the limit, with two tasks that do everything'     search_limit 2 2 2 2 1
it 'the limit, with three tasks that charge and free' search_limit 3 0 3 2 1
it 'a limit of one, with a waiter and two others'     search_limit 3 1 2 1 1
it 'an exact limit, with a waiter and two others'     search_limit 3 1 2 2 0
it 'an exact limit, with two waiters and one other'   search_limit 3 2 1 2 0

# limit_breaks WHAT ASSERTION BUG: at the first of those sizes, an assertion that matches fails.
limit_breaks() {
	it "the limit fails if $1" fails_with "assertion violated.*$2" search_broken_limit "$3"
}

search_broken_limit() {
	DEPTH=200000 search_limit 2 2 2 2 1 "$1"
}

limit_breaks 'credit changes by a plain store'          taken   CREDIT_BY_STORE
limit_breaks 'gathering skips a CPU'                    total   GATHER_SKIPS_CPU
limit_breaks 'a charge is refused without gathering'    taken   REFUSE_UNGATHERED
limit_breaks 'a waiter joins without gathering'         queued  JOIN_UNGATHERED
limit_breaks 'the room is spread despite waiters'       queued  SPREAD_WITH_WAITERS
limit_breaks 'a free looks for waiters only once'       queued  NO_SECOND_LOOK
limit_breaks 'a waiter that gives up serves nobody'     queued  LEAVE_SERVES_NOBODY
limit_breaks 'a waiter tests before it sets its state'  granted TEST_BEFORE_STATE
limit_breaks 'a time-out drops a grant'                 given   TIME_OUT_DROPS_GRANT
limit_breaks 'a waiter stays on the due list'           asked   STAYS_DUE
limit_breaks 'a waiter leaves the due list too soon'    asked   OFF_DUE_BEFORE_LOCK
limit_breaks 'a granted waiter skips the lock'          asked   GRANTED_SKIPS_LOCK
limit_breaks 'waking does not hold the due list'        asked   WAKE_OUTSIDE_LOCK
