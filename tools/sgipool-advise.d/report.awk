# SPDX-License-Identifier: GPL-2.0
#
# Prints the report, once the trace has ended.

function site_name(site,    low, high, middle) {
	low = 1
	for (high = functions; low < high; ) {
		middle = int((low + high + 1) / 2)
		if (in_order[middle] < site)
			low = middle
		else
			high = middle - 1
	}
	return own[in_order[low]] sprintf("+0x%x", site - in_order[low])
}

function callee(site,    command, line, f) {
	if (!(site in target))
		return "a function pointer"
	if (target[site] in own)
		return "a tail call of " own[target[site]]
	if (!(target[site] in known)) {
		command = "grep -m 1 ^" hex(target[site]) " \"$WORK/kallsyms\""
		command | getline line
		close(command)
		known[target[site]] = split(line, f, " ") ? f[3] : "__x86_indirect"
	}
	line = known[target[site]]
	sub(/_noprof$/, "", line)
	return line ~ /^__x86_indirect/ ? "a function pointer" : line
}

function short(n,    size) {
	size = n < 0 ? -n : n
	if (size >= 999500)
		return sprintf("%.1fM", n / 1e6)
	if (size >= 9999.5)
		return sprintf("%.0fk", n / 1e3)
	return sprintf(size && size < 9.95 && n != int(n) ? "%.1f" : "%.0f", n)
}

# Names come from other modules: no byte of one may act on the terminal.
function say(text) {
	gsub(/[^ -~]/, "?", text)
	sub(/ +$/, "", text)
	print text
}

function max(a, b) { return a > b ? a : b }
function plural(n, noun) { return sprintf("%.0f %s%s", n, noun, n == 1 ? "" : "s") }

function fate(r) {
	if (r in why)
		return "no: " why[r]
	return needs[r] == 1 ? "with KMALLOC" : "with ALL_CACHES"
}

# Each cache, the busiest first, with its sites below it.
function print_sites(    r, i, order, total, wide, format, last) {
	for (r = 1; r <= rows; r++) {
		total[source[r]] += count[r]
		wide = max(wide, max(length(source[r]), length(label[r]) + 2))
	}
	for (r = 1; r <= rows; r++) {
		for (i = r; i > 1; i--) {
			last = order[i - 1]
			if (source[last] == source[r] ? count[last] >= count[r] : \
			    total[source[last]] == total[source[r]] ? source[last] < source[r] : \
			    total[source[last]] > total[source[r]])
				break
			order[i] = last
		}
		order[i] = r
	}
	format = "%-" max(wide, 19) "s %9s %9s %6s  %-9s  %s"
	say(sprintf(format, "cache and call site", "allocs", "allocs/s", "size", "magazines", "pooled"))
	for (i = 1; i <= rows; i++) {
		r = order[i]
		if (i == 1 || source[r] != source[order[i - 1]])
			say(sprintf(format, source[r], sprintf("%.0f", total[source[r]]),
				    short(total[source[r]] / SECONDS), "", "", ""))
		say(sprintf(format, "  " label[r], sprintf("%.0f", count[r]),
			    short(count[r] / SECONDS), sprintf("%.0f", size_of[r]),
			    r in passed ? "no" : "yes", fate(r)))
	}
}

function taker(key,    part) {
	split(key, part, SUBSEP)
	if (part[3] + 0)
		return callee(part[3] + 0) ", called at " site_name(part[3] + 0)
	return part[4] ", with " part[2] "()"
}

# Any code may free a slab object, so only a build that pools the row is at risk.
function find_unsafe(    key, part, r, build, harmful) {
	for (key in taken) {
		split(key, part, SUBSEP)
		r = part[1] + 0
		harmful = 0
		for (build = 0; build < 4; build++)
			if (pooled(r, build))
				harmful = unsafe[build] = 1
		finding[harmful, ++findings[harmful]] = "  " label[r] " (" source[r] "): " \
			taken[key] " freed by " taker(key)
	}
}

function print_findings(harmful, title,    i) {
	if (!findings[harmful])
		return
	print "\n" title
	for (i = 1; i <= findings[harmful]; i++)
		say(finding[harmful, i])
}

function safety(build) {
	if (!build)
		return "always"
	return unsafe[build] ? "NO" : "as far as seen"
}

function print_builds(    format, build, name) {
	format = "%-24s %14s %12s %8s %11s  %s"
	split("header alone,with KMALLOC,with ALL_CACHES,with both", name, ",")
	print ""
	say(sprintf(format, "saved, init_on_alloc=" INIT_ON_ALLOC, "instructions/s", "in all",
		    "bytes/s", "peak bytes", "safe"))
	for (build = 0; build < 4; build++)
		say(sprintf(format, name[build + 1], short(saved[build] / SECONDS),
			    sprintf("%.0f", saved[build]), short(spared_bytes[build] / SECONDS),
			    short(build % 2 ? spared_peak : 0), safety(build)))
}

# Print the keys of "set" in order, after a heading, if there are any.
function print_list(heading, set,    name, list, n, i, line) {
	for (name in set) {
		for (i = ++n; i > 1 && list[i - 1] > name; i--)
			list[i] = list[i - 1]
		list[i] = name
	}
	if (!n)
		return
	line = "  " heading ":"
	for (i = 1; i <= n; i++) {
		if (length(line list[i]) > 94) {
			say(line)
			line = "   "
		}
		line = line " " list[i] (i < n ? "," : "")
	}
	say(line)
}

function print_blind_spots(    site, idle, bulk, r, ends, open, gone, key, part, doubts, file, line) {
	print "\nNot seen:"
	if (lost)
		say("  " plural(lost, "lost event") ", which may hide a free by other code; try a larger --buffer")
	if (uncounted)
		say("  " plural(uncounted, "allocation") " for which the histograms had no room")
	if (crowded_out)
		say("  the end of " plural(crowded_out, "object") ", as " ROOM " were being followed; try more --objects")
	for (site in does) {
		if ((moves(does[site]) || does[site] == "mempool_alloc") && !(site in ran))
			idle[site_name(site + 0)] = 1
		if (does[site] ~ /_bulk$/)
			bulk[site_name(site + 0)] = 1
	}
	for (r = 1; r <= rows; r++)
		ends[site_of[r]] += freed[r]
	for (r = 1; r <= rows; r++) {
		if (!(r in why) && !ends[site_of[r]])
			open[label[r]] = 1
		if (!(r in why) && unseen[r])
			gone[label[r]] = 1
	}
	for (key in doubted)
		if (!(key in taken) && split(key, part, SUBSEP) && !((part[1] + 0) in why))
			doubts[label[part[1]] " by " taker(key)] = 1
	print_list("whether these frees, next to lost events, were of its objects", doubts)
	print_list("who frees the objects of", open)
	print_list("who freed, with no event, some objects of", gone)
	print_list("the flags of caches that were not in sysfs", flags_unknown)
	print_list("bulk calls, left out of the figures (" bulk_allocs + 0 " allocated, " \
		   bulk_frees + 0 " freed)", bulk)
	print_list("sites that did not run", idle)
	file = path("notes")
	while ((getline line <file) > 0)
		say("  " line)
	print "  paths that this load did not take, and what the module did while it was loading"
}

function switches(build) {
	return (build % 2 ? " -DSGIPOOL_DROPIN_KMALLOC" : "") \
	       (build > 1 ? " -DSGIPOOL_DROPIN_ALL_CACHES" : "")
}

# Only a switch puts objects at risk, so it has to add a twentieth.
function verdict(    build, best, rate, warning) {
	for (build = best = 0; build < 4; build++)
		if (!unsafe[build] && saved[build] > max(saved[best] * 1.05, 0))
			best = build
	if (unsafe[3])
		warning = "; other code frees its objects, so never use" \
			  (unsafe[1] ? switches(1) : "") (unsafe[1] && unsafe[2] ? " or" : "") \
			  (unsafe[2] ? switches(2) : "")
	else if (lost)
		warning = "; events were lost"
	rate = saved[best] / SECONDS
	if (rate < 1e6 || saved[best] < 1e6)
		return "not worth it: under a million instructions " \
		       (rate < 1e6 ? "a second" : "in all") " to save" warning
	return (rate < 1e7 ? "a small gain" : "worth moving") ": -include sgipool_dropin.h" \
	       switches(best) " saves " short(rate) " instructions a second" warning
}

END {
	if ((getline line <path("totals")) <= 0)
		exit 1
	split(line, f, " ")
	SECONDS = max(f[2] - f[1], 0.01)
	lost += f[3]
	read_caches()
	read_costs()
	read_counts("kmalloc")
	read_counts("kmem_cache_alloc")
	read_counts("own_alloc")
	for (r = 1; r <= rows; r++) {
		if (!(r in count))
			count[r] = seen[r]
		if (!(r in size_of))
			size_of[r] = bytes[r] / seen[r]
		label[r] = site_name(site_of[r])
		allocs += count[r]
		classify(r)
		price(r)
	}
	for (build = 0; build < 4; build++)
		saved[build] -= rcu_rounds(by_rcu[build])
	find_unsafe()

	say(sprintf("%s: %s in %.2f seconds", ENVIRON["MODULE"], plural(allocs, "allocation"), SECONDS))
	if (rows) {
		print ""
		print_sites()
	}
	print_builds()
	print_findings(1, "Other code frees these objects, which must not be pooled:")
	print_findings(0, "These leave the module too, but stay slab memory, so that is harmless:")
	print_blind_spots()
	print "\nVerdict: " verdict()
}
