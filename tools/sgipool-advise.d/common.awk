# SPDX-License-Identifier: GPL-2.0
#
# Addresses, symbols and the kernel's allocator functions, for every other awk file.
#
# An address of code is kept as its offset in the top 2 GiB, because mawk rounds a
# larger number that is used as a subscript.

function number(digits,    i, n) {
	for (i = 1; i <= length(digits); i++)
		n = n * 16 + index("0123456789abcdef", substr(digits, i, 1)) - 1
	return n + 0
}

function address(digits) { return number(substr(digits, length(digits) - 7)) - 2147483648 }
function hex(at) { return sprintf("ffffffff%04x%04x", 32768 + int(at / 65536), at % 65536) }
function path(name) { return ENVIRON["WORK"] "/" name }

# What the drop-in header makes of a function of the kernel. It leaves a "helper" alone.
function role(name) {
	sub(/_noprof$/, "", name)
	if (name ~ /^kmem_cache_alloc(_lru|_node)?$/)
		return "cache"
	if (name ~ /^(__)?kmalloc(_cache|_large)?(_node)?(_trace)?$/)
		return "kmalloc"
	if (name ~ /^kv?realloc(_node_align)?$/)
		return name ~ /^kv/ ? "kvrealloc" : "krealloc"
	if (name ~ /^((__)?kvmalloc_node|kv?asprintf|devm_k(malloc|strdup|memdup))$/)
		return "helper"
	if (name ~ /^(kfree_(const|sensitive)|kvfree(_atomic|_sensitive)?)$/)
		return "wrapper"
	if (name ~ /^(__)?kmem_cache_(create(_args|_usercopy)?|destroy)$/)
		return "create"
	if (name ~ /^(kfree|kvfree_call_rcu|mempool_alloc|kmem_cache_(free|free_bulk|alloc_bulk))$/)
		return name
	return ""
}

function moves(what) { return what == "cache" || what == "kmalloc" || what == "krealloc" }
function frees(what) { return what ~ /^(kfree|kmem_cache_free|wrapper|kvfree_call_rcu|kv?realloc)$/ }

# Functions are "own" or, if they may have to do with memory, "known". The file is sorted.
function read_symbols(    file, line, f, at) {
	file = path("symbols")
	while ((getline line <file) > 0) {
		split(line, f, " ")
		if (f[2] !~ /^[tTW]$/)
			continue
		at = address(f[1])
		if (f[4] == "[" ENVIRON["MODULE"] "]") {
			own[in_order[++functions] = at] = f[3]
			starts[f[3]] = starts[f[3]] " " at
		} else if (!(at in known) || role(f[3]) != "") {
			known[at] = f[3]
		}
	}
	close(file)
}
