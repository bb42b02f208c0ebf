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
			on_slub[f[1], f[3], 1] = f[4]
			on_slub[f[1], f[3], 0] = f[6]
			gain[f[1], f[3], 1] = f[4] - f[5]
			gain[f[1], f[3], 0] = f[6] - f[7]
		}
	close(file)
}

function cache_gain(workload, cleared) { return gain[workload, "kmem_cache", cleared] }

# What one object saves once it is pooled. The loops inline their calls, and the header does not.
function pooled_gain(r, ending, cleared,    side) {
	if (ending == "rcu")
		return cache_gain("rcu-dropin", cleared)
	if (ending == "others")
		return 0
	side = event_of[r] == "kmalloc" ? "kmalloc" : "kmem_cache"
	if (size_of[r] > 512)
		ending = "large"
	return gain[ending, side, cleared] + cache_gain("dropin", cleared) - \
	       cache_gain("plain", cleared)
}

# The benchmarks of the header use a cache, and SLUB's kmalloc() costs this much less.
function kmalloc_discount(cleared) {
	return on_slub["pairs", "kmem_cache", cleared] - on_slub["pairs", "kmalloc", cleared]
}

# What one object saves by magazines.
function magazine_gain(r, ending, cleared,    workload, each) {
	if (ending == "others")
		return cache_gain("header-others-free", cleared)
	if (ending == "rcu")
		return cache_gain("header-rcu", cleared)
	workload = ending
	sub(/^(pairs|batch)/, "header", workload)
	each = cache_gain(size_of[r] > 512 ? "header-large" : workload, cleared)
	if (event_of[r] == "kmalloc")
		each -= kmalloc_discount(cleared)
	return each
}

function object_gain(r, build, ending, cleared,    each) {
	if (pooled(r, build))
		return pooled_gain(r, ending, cleared)
	if (r in passed) {
		if (passed[r] == "header-charged" && covered(r, build))
			return cache_gain("charged-dropin", cleared)
		return cache_gain(passed[r], cleared)
	}
	each = magazine_gain(r, ending, cleared)
	# With its switch, a kmalloc() above 128 bytes takes a longer way to the magazines.
	if (event_of[r] == "kmalloc" && covered(r, build))
		each += cache_gain("above-128-dropin", cleared) - cache_gain("header", cleared) + \
			kmalloc_discount(cleared)
	return each
}

# An object that was not seen to end has outlived the others of its row.
function mean_gain(r, build, cleared,    w, i, sum, rest) {
	rest = seen[r] ? seen[r] - freed[r] : 1
	sum = rest * object_gain(r, build, pattern(count[r]), cleared)
	split("pairs batch-256 batch-8192 rcu others", w, " ")
	for (i in w)
		sum += ended[r, w[i]] * object_gain(r, build, w[i], cleared)
	return sum / (rest + freed[r])
}

# Neither magazines nor pool pages serve the row. "workload" is the benchmark of what that costs.
function pass_on(r, reason, workload) {
	why[r] = reason
	passed[r] = workload
}

function classify_kmalloc(r, what) {
	source[r] = "kmalloc-" slot_of[r]
	if (moves(what))
		needs[r] = 1
	if (!moves(what) && what != "mempool_alloc")
		pass_on(r, "comes from " callee(site_of[r]), "header-others-alloc")
	else if (flag_of[r] != "")
		pass_on(r, flag_of[r], "header-charged")
	else if (size_of[r] > 4096)
		pass_on(r, "above 4096 bytes", "header-above-4096")
	else if (what == "mempool_alloc")
		why[r] = "comes from " callee(site_of[r])
	else if (size_of[r] > 128)
		why[r] = "above 128 bytes"
	# Without the switch, the kernel's own krealloc() allocates.
	if (what == "krealloc" && !(r in passed))
		passed[r] = "header-others-alloc"
}

function classify_cache(r, what,    name) {
	source[r] = name = cache_name(r)
	if (what != "cache" && what != "mempool_alloc")
		return pass_on(r, "comes from " callee(site_of[r]), "")
	if (!(slab in own_names) && (what != "cache" || !has_caches || name == "names_cache"))
		return pass_on(r, "not a cache of this module",
			       what == "cache" ? "header-foreign" : "")
	if (!(slab in slab_size))
		flags_unknown[name] = 1
	needs[r] = 2
	if (flag_of[r] != "")
		pass_on(r, flag_of[r], "header-charged")
	else if (size_of[r] > 4096)
		pass_on(r, "above 4096 bytes", "header-above-4096")
	else if (dma[slab])
		why[r] = "SLAB_CACHE_DMA"
	else if (windowed[slab])
		why[r] = "usercopy window"
}

# Sets needs[r] to the switch that covers the row's call, why[r] if even that would not pool it,
# and passed[r] if magazines would not serve it.
function classify(r) {
	slab = ""
	if (event_of[r] == "kmalloc")
		classify_kmalloc(r, role_at(site_of[r]))
	else
		classify_cache(r, role_at(site_of[r]))
}

function covered(r, build) { return needs[r] && int(build / needs[r]) % 2 }
function pooled(r, build) { return covered(r, build) && !(r in why) }

function price(r,    cleared, build) {
	cleared = zeroed[r] || INIT_ON_ALLOC && !typesafe[slab] && !constructed[slab]
	for (build = 0; build < 4; build++) {
		saved[build] += count[r] * mean_gain(r, build, cleared)
		if (!pooled(r, build))
			continue
		if (seen[r])
			by_rcu[build] += count[r] * ended[r, "rcu"] / seen[r]
		if (needs[r] == 1)
			spared_bytes[build] += count[r] * (slot_of[r] - int((size_of[r] + 7) / 8) * 8)
	}
}

# A round of RCU frees of pool objects costs 22,000 instructions, and the rounds cancel the gain
# at 2,500 frees a second. Each free of a slower trickle has a round of its own.
function rcu_rounds(objects,    rounds) {
	rounds = SECONDS * 2500 * gain["rcu-dropin", "kmem_cache", INIT_ON_ALLOC] / 22000
	return 22000 * (objects < rounds ? objects : rounds)
}
