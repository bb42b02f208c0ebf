# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# The drgn module, on the dump of a guest that crashed under load. witness.ko is a client of
# sgipool.ko, and hermit.ko is the same code with a copy of its own. DRGN= names another drgn command.

kernel_name=${KERNEL:-stock-6.1}

# Its copy gets other layouts, as one of another version would have.
build_hermit() {
	local dir=$work/hermit kernel member

	mkdir "$dir"
	cp "$HERE"/*.[ch] "$dir"
	"$ROOT/scripts/embed" "$dir"
	for member in 'cache/cache.h:unsigned long mode' 'heap/heap.h:struct sgipool_layout layout' \
		'debug/guard.c:struct sgipool_holder \*holder' \
		'path/nolock.c:struct sgipool_deferred deferred'; do
		sed -i "0,/^\t${member#*:};/s//\tlong newer[8];\n&/" "$dir/sgipool/core/${member%%:*}"
		grep -q 'long newer' "$dir/sgipool/core/${member%%:*}"
	done
	sed 's/witness/hermit/; /^ccflags/d' "$HERE/Kbuild" - >"$dir/Kbuild" <<-'EOF'
		SGIPOOL_HOST := hermit
		include $(src)/sgipool/embed.mk
	EOF
	kernel=$("$ROOT/scripts/kernel" "$kernel_name")
	kernel_make "$kernel" "M=$dir" modules
}

build() {
	local out

	need python3-drgn binutils
	busy
	ln -sf "$("$ROOT/scripts/kernel" "$kernel_name" --vmlinux)" "$work/vmlinux"
	out=$("$ROOT/scripts/build" "$kernel_name" tests/dump)
	build_hermit
	cp "$out/sgipool.ko" "$out/tests/dump/witness.ko" "$work/hermit/hermit.ko" "$work"
}

# The guest needs no debug information, and would be slow to unpack it.
crash() {
	local module files=()

	mkdir -p "$work/stripped"
	for module in sgipool witness hermit; do
		strip --strip-debug -o "$work/stripped/$module.ko" "$work/$module.ko"
		files+=(--file "$work/stripped/$module.ko")
	done
	"$ROOT/scripts/guest" "$kernel_name" --numa two --memory 256 --timeout 600 "${files[@]}" \
		--dump "$work/vmcore" --expect 'lost: corrupt list' "$HERE/guest.sh"
}

# with_drgn 'MODULE...' SCRIPT ARG...: load the debug information of those modules.
with_drgn() {
	local module symbols=(-s "$work/vmlinux")

	for module in $1; do
		symbols+=(-s "$work/$module.ko")
	done
	PYTHONDONTWRITEBYTECODE=1 timeout 600 \
		"${DRGN:-drgn}" -c "$work/vmcore" --no-default-symbols "${symbols[@]}" "${@:2}"
}

# Loading takes drgn longer than the checks do, so they all run at once, and each leaves a file.
run_checks() {
	mkdir -p "$work/results"
	with_drgn 'sgipool witness hermit' "$HERE/checks.py" "$work/results"
}

holds() {
	cat "$work/results/$1"
	[[ $(<"$work/results/$1") == ok ]]
}

# The script itself, without the debug information of hermit.ko.
runs_as_a_script() {
	local script=$ROOT/tools/sgipool/dump/__main__.py

	fails_with '^sgipool bad_cpu_list: .* has a damaged link' with_drgn sgipool "$script" check |
		tee "$work/output"
	grep -q 'hermit.*no debug information' "$work/output"
	grep -Eq '^[0-9]+ caches checked, 6 damaged$' "$work/output"
}

in_a_live_kernel() {
	local packages=/usr/lib/python3/dist-packages library files=()

	for library in $(ldd "$packages"/_drgn.*.so | grep -oP '/\S+(?= \(0x)'); do
		files+=(--file "$library:$library")
	done
	"$ROOT/scripts/guest" "$kernel_name" --cpus 2 --memory 2048 --timeout 900 --tools \
		"${files[@]}" --file "$packages/drgn:opt/drgn/" \
		--file "$(echo "$packages"/_drgn.*.so):opt/drgn/" --file "$work/vmlinux" \
		--file "$work/sgipool.ko" --file "$work/witness.ko" "$HERE/live.sh"
}

# Debug information has no macros, so the module has its own values of a few.
constants_match() {
	local name value

	while read -r name _ value; do
		grep -rqP "^#define (__)?(SGIPOOL_)?$name\s+(BIT\(${value#1 << }\)|${value}U?L?)(\s|$)" \
			"$ROOT/core" "$ROOT/include" || die "the C code has no $name of $value"
	done < <(grep ' = ' "$ROOT/tools/sgipool/dump/macros.py")
	[[ $(grep -c ' = ' "$ROOT/tools/sgipool/dump/macros.py") -gt 5 ]]
}

is_stock_amd64() {
	kernel_row "$kernel_name"
	machine_row
	[[ $KIND-$ARCH == stock-amd64 ]]
}

drgn_knows_it() {
	[[ $kernel_name == stock-6.1 || ${DRGN:-} ]] || ! grep -q bookworm /etc/os-release
}

it 'its constants match the C code' constants_match
requires "$kernel_name is not one of Debian's kernels for amd64" is_stock_amd64
requires "Debian 12's drgn cannot find the modules of $kernel_name" drgn_knows_it
prepare build
slow 'it reads a live kernel' in_a_live_kernel
first 'a guest crashes under load' crash
it 'it runs as a script' runs_as_a_script
prepare run_checks
it 'it lists the caches of both copies' holds caches
it 'it yields exactly the live objects' holds live_objects
it 'it is off by little under load' holds under_load
it 'it knows every place of a free object' holds places
it 'it says what an address is' holds addresses
it "it gives guard's history" holds history
it 'it sends slab memory to the slab helpers' holds slab_backed
it 'healthy lists give no finding' holds healthy
it 'an unfinished operation is no damage' holds unfinished
it 'it names each damaged link' holds damage
it 'calls during a reading excuse a finding' holds running
it 'it survives damaged structures' holds wild_pointers
it 'its commands print all that' holds commands
