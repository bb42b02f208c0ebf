# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets work
#
# sgipool-top: its reports, its screen in a real terminal, its exports through
# node_exporter, and all of those against the module in a guest.

TOP=$ROOT/tools/sgipool-top

# shellcheck source=tests/top/report.sh
. "$HERE/report.sh"
# shellcheck source=tests/top/terminal.sh
. "$HERE/terminal.sh"

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || die "got:"$'\n'"$1"$'\n'"expected:"$'\n'"$2"
}

# copy_tables: give the calling test its own tables, in "tables".
copy_tables() {
	tables=$(mktemp -d "$work/my tables.XXXXXX")
	cp "$HERE"/tables/* "$tables"
}

# add_copy FOLDER: make "tables" a debugfs, and let a copy appear in it at once.
add_copy() {
	[[ ${tables:-} ]] || tables=$(mktemp -d "$work/my debugfs.XXXXXX")
	cp -r "$HERE/tables" "$tables/new"
	mv "$tables/new" "$tables/$1"
}

# add_caches N: cache1 holds the least, and cacheN the most.
add_caches() {
	seq "$1" | awk '{ print "cache" $1, 64, $1, 1, 1, $1, 1e8 + $1 * 4096, 0, 0,
		"m pool 0 0 0 0 0 0" }' >>"$tables/caches"
}

# add_peak FOLDER: tests/top/tables lack that column. Make it twice "held".
add_peak() {
	local table

	for table in "$1"/{classes,caches}; do
		awk '{ print $0, NR == 1 ? "peak" : 2 * $7 }' "$table" >"$table.new"
		mv "$table.new" "$table"
	done
}

# Debian's Python, and no wrapper that PATH may have for another.
use_system_python() {
	need python3
	PATH=/usr/bin:$PATH
}

manual_is_whole() {
	local page word

	same "$(groff -man -ww -z "$TOP.1" 2>&1)" ''
	page=$(groff -man -Tascii -P-cbou "$TOP.1")
	while read -r word; do
		grep -qFe "$word" <<<"$page" || die "the manual lacks: $word"
	done < <("$TOP" --help | grep -oP -e '-\w(?=[ ,])|--\w+' &&
		"$TOP" --help | grep '^  \w ' | xargs -n 2 | awk '{ print $2 " (" $1 ")" }')
}

# The commands must find their package through links, and after the prefix has moved.
installs_and_goes() {
	local prefix="$work/my prefix"

	# shellcheck source=packaging/tools.sh
	. "$ROOT/packaging/tools.sh"
	install_tools "$work/stage"
	mv "$work/stage" "$prefix"
	same "$(find "$prefix" -name __pycache__)" ''
	diff -r -x __pycache__ "$ROOT/tools/sgipool" "$prefix/share/sgipool-tools/sgipool"
	ln -s "$prefix/bin/sgipool-top" "$work/link"
	same "$(PYTHONDONTWRITEBYTECODE='' TOP=$work/link once)" "$(<"$HERE/expected/pools")"
	"$prefix/bin/sgipool-advise" --help
	[[ $(find "$prefix" -name __pycache__) ]]
	remove_tools "$prefix"
	same "$(find "$prefix" ! -type d -o -name 'sgipool*')" ''
}

# Installing the package would start a service, so it is only unpacked.
fetch_node_exporter() {
	local folder=$CACHE/node-exporter
	local download=(apt-get -qq -o APT::Sandbox::User=root download prometheus-node-exporter)

	export NODE_EXPORTER=$folder/prometheus-node-exporter
	[[ -x $NODE_EXPORTER ]] || (
		lock apt
		cd "$work" || exit
		"${download[@]}" || { apt-get -qq update && "${download[@]}"; }
		dpkg -x prometheus-node-exporter_*.deb unpacked
		install -D -t "$folder" unpacked/usr/bin/prometheus-node-exporter
	)
}

# saved_exports CHECK: of a new copy, an old one with forged names, and one that is going.
saved_exports() {
	local name

	add_copy sgipool
	add_copy sgipool-old
	mkdir "$tables/sgipool-going"
	add_peak "$tables/sgipool"
	tables=$tables/sgipool-old add_uncounted
	for name in $'\e[2J\xff"\\\\' class:8 1e3 1e3; do
		echo "$name 8 5 1 1 1 4096 0 0 $name pool 0 0 0 0 0 0" >>"$tables/sgipool-old/caches"
	done
	# An export takes one sample, and does not wait.
	timeout 60 "$TOP" -t "$tables" -d 999 --json --view holders >"$tables/json"
	timeout 60 "$TOP" -t "$tables" -d 999 --prometheus >"$tables/sgipool.prom"
	"$HERE/exports.py" "$1" "$tables"
}

to_full_disk() {
	once "$@" >/dev/full
}

exports_fail_aloud() {
	local format

	for format in --json --prometheus; do
		fails_with '^sgipool-top: cannot write: No space' to_full_disk $format
		same "$(once -t "$HERE/load" $format || echo "status $?")" 'status 1'
	done
}

in_guest() {
	local out

	out=$("$ROOT/scripts/build" stock-6.12 tests/top/load)
	"$ROOT/scripts/guest" stock-6.12 --cpus 1 --timeout 400 --tools --file "$out/sgipool.ko" \
		--file "$out/tests/top/load/load.ko" --file "$out/tests/top/load/names.ko" \
		--file "$HERE/tables" "$HERE/guest.sh" | tee "$work/console"
	mkdir "$work/capture"
	sed -n 's/^capture: //p' "$work/console" | base64 -di | tar -C "$work/capture" -xz
}

prepare use_system_python
for test in $(compgen -A function report_); do
	it "${test//_/ }" "$test"
done
it 'JSON has every copy' saved_exports saved_json
it 'an export that fails says so' exports_fail_aloud
it 'the tools install and leave nothing' installs_and_goes

prepare need groff-base tmux
it 'the manual names every option and column' manual_is_whole
for test in $(compgen -A function terminal_); do
	it "${test//_/ }" "$test"
done

requires "node_exporter and the kernel come from Debian's archive" type -P apt-get
prepare fetch_node_exporter
it 'node_exporter reads every copy' saved_exports saved_prometheus
first 'in a guest, against the module' in_guest
it "a guest's JSON matches its tables" "$HERE/exports.py" guest_json "$work/capture"
it "node_exporter reads a guest's metrics" "$HERE/exports.py" guest_prometheus "$work/capture"
it "node_exporter reads a guest's slabinfo" "$HERE/exports.py" guest_slabinfo "$work/capture"
