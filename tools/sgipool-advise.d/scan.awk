# SPDX-License-Identifier: GPL-2.0
#
# Reads the module's code as od prints it. Writes its calls to the file "calls", and prints
# kprobes for what the kmem events leave out: tail calls, kfree_rcu() and bulk calls.
# It decodes no instructions: a stray byte that looks like a call leads to no allocator.

# An event takes a second probe by address only if its arguments differ, as "site" does.
function probe(event, at, arguments) {
	printf "p:%s/%s 0x%s %s site=\\%d:u32\n", ENVIRON["GROUP"], event, hex(at), arguments, at + 5
}

function branch(at, opcode, to,    what) {
	what = to in known ? role(known[to]) : ""
	if (opcode == "e8" || what != "")
		printf "%d %d\n", at + 5, to >path("calls")
	if (what == "helper" || what == "mempool_alloc" || opcode == "e9" && moves(what))
		probe("own_alloc", at, "caller=$stack0:symbol")
	else if (what == "kmem_cache_alloc_bulk")
		probe("own_bulk_alloc", at, "n=%dx:u64")
	else if (what == "kmem_cache_free_bulk")
		probe("own_bulk_free", at, "n=%si:u64 all=+0(%dx):x64[" BULK "]")
	if (opcode == "e9" && what == "kvfree_call_rcu")
		probe("own_rcu", at, "p=%si head=%di")
	else if (opcode == "e9" && frees(what))
		probe("own_free", at, what == "kmem_cache_free" ? "p=%si" : "p=%di")
}

BEGIN {
	read_symbols()
	printf "" >path("calls")
	for (at in known) {
		what = role(known[at])
		if (what == "kvfree_call_rcu")
			probe("any_rcu", at, "p=%si head=%di caller=$stack0:symbol")
		else if (what ~ /^(wrapper|kv?realloc)$/)
			probe("any_free", at, "p=%di caller=$stack0:symbol")
	}
	at = address(ENVIRON["START"])
}

# "bytes" begins at "at". Its last four wait for the next line.
{
	bytes = bytes $0
	while (match(bytes, / e[89] .. .. .. ../)) {
		at += (RSTART - 1) / 3
		split(substr(bytes, RSTART, 15), b, " ")
		to = (at + 5 + number(b[5] b[4] b[3] b[2])) % 4294967296
		if (to < 2147483648)
			branch(at, b[1], to)
		bytes = substr(bytes, RSTART + 3)
		at++
	}
	if (length(bytes) > 12) {
		at += length(bytes) / 3 - 4
		bytes = substr(bytes, length(bytes) - 11)
	}
}
