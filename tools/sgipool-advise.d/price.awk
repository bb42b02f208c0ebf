# SPDX-License-Identifier: GPL-2.0
#
# Decides what the drop-in header would do with each row, and what that would save.
#
# The four builds are numbered: 1 is added for SGIPOOL_DROPIN_KMALLOC, and 2 for
# SGIPOOL_DROPIN_ALL_CACHES.

# Sets count[] for each row: the share that was read of its site, scaled to the histogram.
function read_counts(event,    file, line, f, site, r, read) {
	file = path(event)
	while ((getline line <file) > 0) {
		if (split(line, f, " ") && f[1] == "Dropped:")
			uncounted += f[2]
		if (f[1] != "{")
			continue
		if (event == "own_alloc") {
			ran[site = f[3] + 0] = 1
			for (r = 1; r <= rows; r++)
				if (site_of[r] == site && site in probed)
					count[r] = seen[r] * f[6] / announcements[site]
			continue
		}
		sub(/,$/, "", f[3])
		if ((site = address(f[3])) in probed)
			continue
		ran[site] = 1
		read = 0
		for (r = 1; r <= rows; r++)
			if (site_of[r] == site && slot_of[r] == f[5] + 0 && event_of[r] == event)
				read += seen[r]
		if (!read && moves(role_at(site)))
			new_row(site, event, f[5] + 0, "none", 0)
		for (r = 1; r <= rows; r++)
			if (site_of[r] == site && slot_of[r] == f[5] + 0 && event_of[r] == event) {
				count[r] = read ? f[8] * seen[r] / read : f[8]
				size_of[r] = f[10] / f[8]
			}
	}
	close(file)
}

function read_costs(    file, line, f) {
	file = ENVIRON["PARTS"] "/costs.txt"
	while ((getline line <file) > 0)
		if (split(line, f, " ") && f[1] != "#") {
			gain[f[1], f[3], 1] = f[4] - f[5]
			gain[f[1], f[3], 0] = f[6] - f[7]
		}
	close(file)
}

# What one object saves once it is pooled. The loops inline their calls, and the header does not.
function pooled_gain(r, workload, cleared,    side) {
	if (workload == "rcu-dropin")
		return gain[workload, "kmem_cache", cleared]
	side = event_of[r] == "kmalloc" ? "kmalloc" : "kmem_cache"
	if (size_of[r] > 512)
		workload = "large"
	return gain[workload, side, cleared] + gain["dropin", "kmem_cache", cleared] - \
	       gain["plain", "kmem_cache", cleared]
}

# An object that was not seen to end has outlived the others of its row.
function mean_gain(r, cleared,    w, i, sum, rest) {
	rest = seen[r] ? seen[r] - freed[r] : 1
	sum = rest * pooled_gain(r, pattern(count[r]), cleared)
	split("pairs batch-256 batch-8192 rcu-dropin", w, " ")
	for (i in w)
		sum += ended[r, w[i]] * pooled_gain(r, w[i], cleared)
	return sum / (rest + freed[r])
}

# Sets needs[r] to the switch that pools the row, 0 for none, or else why[r].
# "passed" is the benchmark of the row where it is not pooled.
function classify(r,    what, name) {
	what = role_at(site_of[r])
	slab = passed = ""
	if (event_of[r] == "kmalloc") {
		source[r] = "kmalloc-" slot_of[r]
		passed = flag_of[r] == "" ? "above-128-dropin" : "charged-dropin"
		if (!moves(what))
			why[r] = "comes from " callee(site_of[r])
		else if (size_of[r] > 128)
			why[r] = "above 128 bytes"
		else if (flag_of[r] != "")
			why[r] = flag_of[r]
		needs[r] = 1
		return
	}
	source[r] = name = cache_name(r)
	if (what != "cache" && what != "mempool_alloc") {
		why[r] = "comes from " callee(site_of[r])
		return
	}
	if (!(slab in own_names) && (what != "cache" || !has_caches || name == "names_cache")) {
		why[r] = "not a cache of this module"
		return
	}
	own_cache[r] = 1
	if (!(slab in slab_size))
		flags_unknown[name] = 1
	passed = flag_of[r] ~ /GFP/ ? "charged-dropin" : "slab-backed"
	if (flag_of[r] != "" || dma[slab])
		why[r] = dma[slab] ? "SLAB_CACHE_DMA" : flag_of[r]
	else if (windowed[slab])
		why[r] = "usercopy window"
	else if (size_of[r] > 4096)
		why[r] = "above 4096 bytes"
	needs[r] = typesafe[slab] || size_of[r] > 512 ? 2 : 0
	because[r] = typesafe[slab] ? " (type-safe)" : needs[r] ? " (above 512 bytes)" : ""
}

function pooled(r, build) { return !(r in why) && (!needs[r] || int(build / needs[r]) % 2) }

function price(r,    cleared, each, build) {
	cleared = zeroed[r] || INIT_ON_ALLOC && !typesafe[slab] && !constructed[slab]
	each = r in why ? 0 : mean_gain(r, cleared)
	for (build = 0; build < 4; build++)
		if (pooled(r, build)) {
			saved[build] += count[r] * each
			if (seen[r])
				by_rcu[build] += count[r] * ended[r, "rcu-dropin"] / seen[r]
			if (needs[r] == 1)
				spared_bytes[build] += count[r] * (slot_of[r] - int((size_of[r] + 7) / 8) * 8)
		} else if (passed != "") {
			saved[build] += count[r] * gain[passed, "kmem_cache", cleared]
		}
}

# A round of RCU frees costs 22,000 instructions, and the rounds cancel the gain at
# 2,500 frees a second. Each free of a slower trickle has a round of its own.
function rcu_rounds(objects,    rounds) {
	rounds = SECONDS * 2500 * gain["rcu-dropin", "kmem_cache", INIT_ON_ALLOC] / 22000
	return 22000 * (objects < rounds ? objects : rounds)
}
