# SPDX-License-Identifier: GPL-2.0
#
# Finds the name and the flags of the slab cache behind a row.

# A "slab" is a cache of SLUB's, known by its inode in sysfs.
function attribute(slab, name,    file, value) {
	file = "/sys/kernel/slab/" folder[slab] "/" name
	getline value <file
	close(file)
	return value
}

function describe(slab) {
	if (slab in slab_size || attribute(slab, "slab_size") == "")
		return
	slab_size[slab] = attribute(slab, "slab_size") + 0
	typesafe[slab] = attribute(slab, "destroy_by_rcu") + 0
	constructed[slab] = attribute(slab, "ctor") != ""
	windowed[slab] = attribute(slab, "usersize") + 0
	dma[slab] = attribute(slab, "cache_dma") + 0
}

function slab_named(name) {
	if (!(name in inode))
		gsub("/", "!", name)
	return name in inode ? inode[name] : ""
}

# SLUB merges like caches, and its events name the oldest. The module holds the names
# of its own as strings, and sysfs links each name to the merged cache.
function read_caches(    file, line, slab, name) {
	file = path("slabs")
	while ((getline line <file) > 0) {
		slab = substr(line, 1, index(line, " ") - 1)
		name = substr(line, length(slab) + 2)
		if (slab ~ /^[0-9]+$/)
			folder[inode[name] = slab] = name
	}
	close(file)
	file = path("strings")
	while ((getline name <file) > 0)
		if ((slab = slab_named(name)) != "" && !named[name]++) {
			if (slab in own_names)
				name = own_names[slab] "|" name
			own_names[slab] = name
			describe(slab)
		}
	close(file)
}

# Sets "slab" too. Where no event named the cache, its size has to.
function cache_name(r,    s) {
	slab = ""
	if (r in event_name)
		slab = slab_named(event_name[r])
	else
		for (s in own_names)
			if (slab_size[s] == slot_of[r] && (slab == "" || s < slab))
				slab = s
	if (slab != "")
		describe(slab)
	return slab in own_names ? own_names[slab] : r in event_name ? event_name[r] : "(unnamed)"
}
