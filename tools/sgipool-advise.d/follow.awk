# SPDX-License-Identifier: GPL-2.0
#
# Reads the trace, and follows each of the module's objects to the code that frees it.
#
# A "site" is the address after a call or a jump in the module. A "row" is the
# allocations of one site that have the same slab size and flags. This leaves:
#
#   seen[row], freed[row]    the allocations and frees that were read
#   ended[row, ending]       those frees: "rcu", "others" for other code's, or else the
#                            benchmark that is most like them
#   taken[row, call, site, caller]    the frees by other code

function read_calls(    file, line, f) {
	file = path("calls")
	while ((getline line <file) > 0) {
		split(line, f, " ")
		target[f[1]] = f[2] + 0
		if (f[2] in known && (does[f[1]] = role(known[f[2]])) == "create")
			has_caches = 1
	}
	close(file)
}

function role_at(site) { return site in does ? does[site] : "" }

# The site that "name+0x1a/0x40" stands for, or 0. Static functions can share a name.
function locate(symbol, module,    part, list, n, site) {
	if (symbol ~ /^0xffffffff/) {
		site = address(symbol)
		return site in target ? site : 0
	}
	if (module != TAG)
		return 0
	if (!(symbol in located)) {
		split(symbol, part, "[+/]0x")
		for (n = split(starts[part[1]], list, " "); n > 0; n--)
			if (!site || (list[n] + number(part[2])) in target)
				site = list[n] + number(part[2])
		located[symbol] = site + 0
	}
	return located[symbol]
}

# The first flag that a pool page cannot honour.
function unpooled_flag(gfp,    flag, n, i) {
	n = split(gfp, flag, "|")
	for (i = 1; i <= n; i++)
		if (flag[i] !~ /^(none|GFP_(KERNEL|ATOMIC|NOWAIT|NOIO|NOFS|USER))$/ &&
		    flag[i] !~ /^__GFP_(HIGH|ATOMIC|IO|FS|(DIRECT_|KSWAPD_)?RECLAIM|HARDWALL)$/ &&
		    flag[i] !~ /^__GFP_(NO(RETRY|LOCKDEP|WARN|FAIL|MEMALLOC)|RETRY_MAYFAIL)$/ &&
		    flag[i] !~ /^__GFP_(ZERO|COMP|MEMALLOC)$/)
			return flag[i]
	return ""
}

# An event probe gives a number. These bits are the same in every kernel that needs one.
function flag_names(gfp,    list, bit, n, i, names) {
	n = split("0 DMA 2 DMA32 4 RECLAIMABLE 8 ZERO 21 THISNODE 22 ACCOUNT", list, " ")
	names = "none"
	for (i = 1; i < n; i += 2) {
		for (bit = 1; list[i]-- > 0; )
			bit *= 2
		if (int(gfp / bit) % 2)
			names = names "|__GFP_" list[i + 1]
	}
	return names
}

function new_row(site, event, slot, gfp, accounted) {
	if (gfp ~ /^[0-9]+$/)
		gfp = flag_names(gfp)
	site_of[++rows] = site
	event_of[rows] = event
	slot_of[rows] = slot
	zeroed[rows] = gfp ~ /__GFP_ZERO/
	flag_of[rows] = unpooled_flag(gfp)
	if (flag_of[rows] == "" && accounted)
		flag_of[rows] = "SLAB_ACCOUNT"
	small[rows] = event == "kmalloc" && moves(role_at(site)) && flag_of[rows] == ""
	return rows
}

# A name may hold spaces. Newer kernels put it in the allocation's event too, before the sizes.
function cache_in(text) {
	sub(/ bytes_req=[0-9]+ bytes_alloc=[^ ]+ gfp_flags=[^ ]* node=[^ ]+ [^ ]+$/, "", text)
	return substr(text, index(text, " name=") + 6)
}

function task(    pid) {
	pid = substr(context, 2) + 0
	return pid ? pid : "idle" cpu
}

# The site whose probe announced this allocation, if there is one.
function announced(caller,    who, site, what) {
	who = task()
	if (!(who in expected))
		return 0
	site = expected[who]
	what = does[site]
	if (what == "mempool_alloc" ? caller !~ /^mempool_/ : caller != expected_caller[who] &&
	    (what != "helper" || caller !~ /kvmalloc|asprintf|^devm_k/ && f[3] != TAG))
		return 0
	delete expected[who]
	delete expected_caller[who]
	expecting--
	probed[site] = 1
	return site
}

# object[] packs three numbers: its row, the bytes that a class would spare, and how
# many objects of its slab size came before it, modulo LAP, so that all fit in 53 bits.
function on_alloc(event, p,    caller, site, key, r, size, spared) {
	if (p in object)
		unseen[release(p)]++
	if (stopped || f[3] != TAG && !expecting && f[2] !~ /=0x/ || p !~ /^f/)
		return
	# The rest of the fields are on another line if the name of the cache has a newline.
	if (f[n] !~ /^accounted=/)
		return
	caller = substr(f[2], 11)
	if (!(expecting && (site = announced(caller))) && !(site = locate(caller, f[3])))
		return
	key = site " " event f[n - 3] f[n - 2] f[n]
	if (!(key in row)) {
		row[key] = new_row(site, event, substr(f[n - 3], 13) + 0, substr(f[n - 2], 11),
				   f[n] ~ /=(true|1)/)
		if (index(line, " name="))
			event_name[rows] = cache_in(line)
	}
	r = row[key]
	size = substr(f[n - 4], 11) + 0
	seen[r]++
	bytes[r] += size
	births[slot_of[r]] = (births[slot_of[r]] + 1) % LAP
	if (following >= ROOM && live[r] >= 100) {
		crowded_out++
		return
	}
	if (small[r] && size <= 128)
		spared = (slot_of[r] - int((size + 7) / 8) * 8) % 1024
	object[p] = (births[slot_of[r]] * 1024 + spared) * 65536 + r
	live[r]++
	following++
	if ((spared_now += spared) > spared_peak)
		spared_peak = spared_now
}

# Stop following an object. Returns its row, and sets "age".
function release(p,    r, rest) {
	r = object[p] % 65536
	rest = (object[p] - r) / 65536
	spared_now -= rest % 1024
	age = (births[slot_of[r]] - int(rest / 1024) + LAP) % LAP
	live[r]--
	following--
	delete object[p]
	delete claimed[p]
	return r
}

function forget_all(    r) {
	split("", object)
	split("", claimed)
	split("", expected)
	split("", expected_caller)
	for (r = 1; r <= rows; r++)
		live[r] = 0
	following = spared_now = expecting = 0
}

# The benchmark that is nearest to an object that outlives this many others.
function pattern(others) { return others < 64 ? "pairs" : others < 1448 ? "batch-256" : "batch-8192" }

# With no "ending", the object's age decides.
function count_free(p, ending,    r) {
	r = release(p)
	freed[r]++
	ended[r, ending == "" ? pattern(age) : ending]++
	return r
}

# "call" was given the object, and returns to "caller". That is the doing of the module
# only if its own instruction led straight there.
function on_free(p, call, caller, module,    site, r, key) {
	site = locate(caller, module)
	if (p in claimed || site && frees(role_at(site)) || caller ~ /^(__do_)?kv?realloc/ ||
	    role_at(site_of[object[p] % 65536]) == "mempool_alloc") {
		delete claimed[p]
		if (call !~ /realloc/)
			count_free(p, call == "kvfree_call_rcu" ? "rcu" : "")
		return
	}
	r = count_free(p, "others")
	sub(/\+0x.*/, "", caller)
	key = r SUBSEP call SUBSEP site SUBSEP caller (module ~ /^\[/ ? " " module : "")
	if (!taken[key]++)
		first_taken[key] = NR
}

# The gap began after the last event of that CPU, and may hide that an address changed
# hands. So what was first found since then is in doubt.
function on_loss(which, count,    key, doubts, i) {
	lost += count ? count : 1
	for (key in taken)
		if (first_taken[key] > last_event[which] + 0)
			doubts[++i] = key
	for (; i > 0; i--) {
		doubted[doubts[i]] = 1
		delete taken[doubts[i]]
	}
	forget_all()
}

# Before Linux 6.3, kfree_rcu() passes the offset of the head in place of the object.
function rcu_object(p, head,    low) {
	if (length(p) > 3 || length(head) < 16)
		return p
	low = number(substr(head, 9)) - number(p)
	return substr(head, 1, 8) sprintf("%04x%04x", int(low / 65536), low % 65536)
}

function on_bulk_free(count, list,    all, i) {
	bulk_frees += count
	if (count > BULK)
		return forget_all()
	split(list, all, "[{,}]")
	for (i = 2; i <= count + 1; i++)
		if (substr(all[i], 3) in object)
			count_free(substr(all[i], 3), "")
}

# f[i] is the first argument of the probe.
function on_probe(event, i,    call, p, who, site) {
	p = substr(f[i], 5)
	if (event ~ /_rcu/)
		p = rcu_object(p, substr(f[++i], 8))
	if (event == "own_alloc:") {
		if (stopped)
			return
		site = substr(f[n], 6) + 0
		if (expecting > 1000) {
			split("", expected)
			split("", expected_caller)
			expecting = 0
		}
		who = task()
		expecting += !(who in expected)
		expected[who] = site
		expected_caller[who] = substr(f[i], 8)
		announcements[site]++
	} else if (event == "own_bulk_alloc:") {
		bulk_allocs += substr(f[i], 3)
	} else if (event == "own_bulk_free:") {
		on_bulk_free(substr(f[i], 3) + 0, f[i + 1])
	} else if (p in object && event ~ /^own_/) {
		claimed[p] = 1
	} else if (p in object) {
		call = known[substr(f[n], 6) - 5]
		sub(/_noprof$/, "", call)
		on_free(p, call, substr(f[i + 1], 8), f[i + 2])
	}
}

BEGIN {
	LAP = 134217728
	TAG = "[" ENVIRON["MODULE"] "]"
	read_symbols()
	read_calls()
	read_caches()
	print "" >path("ready")
	close(path("ready"))
}

# Rewrite the line of an event probe as that of the event for which it stands in.
function as_event(text) {
	sub(/ \([^)]*\)/, "", text)
	sub(/ ptr=0x/, " ptr=", text)
	if (sub(/ name="/, " name=", text))
		sub(/"$/, "", text)
	return text
}

# A line begins with the name of a task, in 16 columns, which may hold any byte.
{
	line = substr($0, 17)
	if (!(at = index(line, ": "))) {
		if ($0 ~ /^CPU:[0-9]+ \[LOST ([0-9]+ )?EVENTS\]$/)
			on_loss(substr($1, 5) + 0, $3 + 0)
		next
	}
	context = substr(line, 1, at)
	cpu = substr(context, index(context, "[") + 1, 4) + 0
	last_event[cpu] = NR
	line = substr(line, at + 2)
	if (line ~ /^[a-z_]+: \(kmem\./)
		line = as_event(line)
	n = split(line, f, " ")
	at = f[3] ~ /^\[/ ? 4 : 3
	p = substr(f[at], 5)
	if (f[1] == "kfree:") {
		if (p in object)
			on_free(p, "kfree", substr(f[2], 11), f[3])
	} else if (f[1] == "kmem_cache_free:") {
		if (p in object) {
			event_name[object[p] % 65536] = cache_in(line)
			on_free(p, "kmem_cache_free", substr(f[2], 11), f[3])
		}
	} else if (f[1] == "kmalloc:") {
		on_alloc("kmalloc", p)
	} else if (f[1] == "kmem_cache_alloc:") {
		on_alloc("kmem_cache_alloc", p)
	} else if (f[1] == "tracing_mark_write:") {
		stopped = 1
	} else {
		on_probe(f[1], at)
	}
}
