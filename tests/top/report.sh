# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # suite.sh sets TOP and tables
#
# One-shot reports of the tables in tests/top/tables.

once() {
	"$TOP" --tables "${tables:-$HERE/tables}" --delay 0 "$@"
}

# names OPTION...: the first column, on one line.
names() {
	once "$@" | awk 'NR > 4 { print substr($1, 1, 8) }' | paste -sd ' '
}

# notes VIEW: what stands below the titles.
notes() {
	once --view "$1" | tail -n +5
}

report_has_the_figures() {
	for view in pools failures holders profile; do
		same "$(once --view "$view")" "$(<"$HERE/expected/$view")"
	done
}

# A saved folder needs only classes, caches and fallback.
report_reads_a_partial_folder() {
	copy_tables
	rm "$tables"/{guard,holders,profile}
	same "$(once | sed -n 3p)" '700k over_limit   23 no_memory   6 injected'
	same "$(once | awk 'NR == 4 { print $(NF - 3) }')" BACKING
	same "$(notes profile)" 'The tables of sgipool have no profile.'
}

report_explains_an_empty_view() {
	copy_tables
	sed -i '2,$d' "$tables"/{holders,profile,guard,caches}
	sed -i '$d' "$tables/classes"
	same "$(once | sed -n 3p)" 'guard off   0 over_limit   0 no_memory   0 injected'
	same "$(notes failures)" 'No allocation has failed.'
	same "$(notes holders | tail -n +2)" '  echo 1 >/sys/module/sgipool/parameters/guard
  echo "NAME 1" >/sys/kernel/debug/sgipool/guard'
	same "$(notes profile | tail -n +2)" '  echo 100 >/sys/module/sgipool/parameters/sample_ms'
	same "$(once -v profile | sed -n 3p)" "$(once | sed -n 3p)"
}

report_reads_columns_by_name() {
	copy_tables
	for file in "$HERE"/tables/*; do
		awk '{ for (i = NF; i; i--) printf "%s ", $i; print NR == 1 ? "newer" : 77 }' \
			"$file" >"$tables/${file##*/}"
	done
	report_has_the_figures
}

report_sorts() {
	same "$(names -s name)" 'class:8 class:24 class:40 my\040ca node request'
	same "$(names -rsn)" 'request node my\040ca class:40 class:24 class:8'
	same "$(names --sort=saved)" 'class:40 class:8 request class:24 my\040ca node'
	same "$(names -s size)" 'request my\040ca node class:40 class:24 class:8'
	same "$(names -s full)" 'class:8 class:40 node my\040ca request class:24'
	same "$(names -s module)" 'class:8 class:40 class:24 request node my\040ca'
	same "$(names -s guard)" 'class:8 my\040ca class:40 node request class:24'
	same "$(names -s no_memory -v 2)" 'class:40 request node'
	same "$(names --view=holders -rsf)" 'class:8 my\040ca class:8'
}

report_keeps_names_as_text() {
	local name row

	copy_tables
	# shellcheck disable=SC2016 # it must stay as it is
	for name in $'\e[2J\a\x9b\xc3\xa9' '$(id)`id`%n&\033*' 1e3 class:8 "$(printf %0300d 7)"; do
		echo "$name 8 1 1 1 1 4096 0 0 $name pool 0 0 0 0 0 0" >>"$tables/caches"
		echo "$name $name $name 1 8" >>"$tables/holders"
	done
	# shellcheck disable=SC2016
	for name in '\033[2J\007\233\303\251' '$(id)`id`%n&\033*' 1e3 class:8 "$(printf %0300d 7)"; do
		row=$(once | name=$name awk '$1 "" == ENVIRON["name"] && $(NF - 5) "" == $1')
		[[ $row ]] || die "there is no row for $name"
		row=$(notes holders | name=$name awk '$1 "" == ENVIRON["name"] && $2 $3 == $1 $1')
		[[ $row ]] || die "there is no holder for $name"
	done
}

# A module may carry a copy that is older than the column.
report_shows_the_peak() {
	add_copy sgipool
	add_copy sgipool-old
	add_peak "$tables/sgipool"
	same "$(once -s peak | awk 'NR >= 4 && NR <= 6 || $1 $2 == "nodeold" { print $1, $8, $9 }')" \
		$'NAME HELD PEAK\nclass:40 39.1M 78.1M\nnode 160K 320K\nnode 160K -'
}

report_takes_a_thousand_caches() {
	copy_tables
	add_caches 1000
	same "$(once | awk 'NR > 4 && NR <= 1004 { print $1 }')" "$(seq -f cache%g 1000 -1 1)"
}

# The last table is a pipe at first, which tells when the first sample is taken.
# Rates are compared with each other, since the exact delay is up to the machine.
report_gives_rates() {
	local output

	copy_tables
	rm "$tables/fallback"
	mkfifo "$tables/fallback"
	{
		cat "$HERE/tables/fallback" >"$tables/fallback"
		awk '$1 == "node" { $3 += 6000; $6 += 8000 } $1 == "request" { $3 = $6 = 0 }
			/^my/ { $1 = "new"; $6 = 4000 } 1' "$HERE/tables/caches" >"$tables/caches"
		sed 's/10$/16010/' "$HERE/tables/fallback" >"$tables/next"
		mv "$tables/next" "$tables/fallback"
	} &
	output=$(once --delay 1)
	echo "$output"
	same "$(awk '
		function parts(n) { return sprintf("%.0f", n * 8 / unit) }
		NR == 2 { all = $5; slab = $7 }
		$1 == "node" { unit = $5; frees = $6 }
		$1 == "new" { fresh = $5 }
		$1 == "request" || $1 == "class:40" { idle += $5 + $6 }
		END { print (unit > 400 && unit <= 8100), parts(frees), parts(fresh), idle,
			parts(all), parts(slab) }' <<<"$output")" '1 2 4 0 12 16'
}

# add_uncounted: a cache of a module that has the drop-in header and no switch.
add_uncounted() {
	echo 'inode 96 - 30 0 500 0 0 0 fs slab:magazine - 0 0 - - -' >>"$tables/caches"
}

report_keeps_the_dashes() {
	copy_tables
	add_uncounted
	same "$(once | grep ^inode | xargs)" 'inode 96 - 30 - - 0 0 0 - - fs slab:magazine off - - -'
	same "$(once | sed -n 2,3p)" '1.0M live   3345 free   - allocs/s   - fallbacks/s
guard 2 of 7   700k over_limit   23 no_memory   6 injected'
	same "$(names -s live)" 'class:40 node class:8 request my\040ca class:24 inode'
	same "$(names -s failures)" 'node class:40 request class:8 my\040ca class:24 inode'
	same "$(names -v failures)" 'node class:40 request'
}

# Between the samples, "inode" allocates, and "node" and "request" change their kind.
report_gives_no_frees_without_live() {
	copy_tables
	add_uncounted
	sed -i '/^node/s/ 730 / - /' "$tables/caches"
	rm "$tables/fallback"
	mkfifo "$tables/fallback"
	{
		exec 3>"$tables/fallback"
		sed -i '/^inode/s/ 500 / 9000 /; /^node/s/ - / 730 /; /^request/s/ 7 / - /' \
			"$tables/caches"
		cp --remove-destination "$HERE/tables/fallback" "$tables"
		cat "$HERE/tables/fallback" >&3
	} &
	same "$(once --delay 1 -s name | awk '/^(inode|node|request)/ { print $1, ($5 > 0), $6 }')" \
		$'inode 1 -\nnode 0 -\nrequest 0 -'
}

# The copies differ in the tables that they have, and in the order of their columns.
report_shows_every_copy() {
	add_copy sgipool
	add_copy sgipool-bare
	rm "$tables"/sgipool-bare/{guard,profile}
	add_copy sgipool-my-nic
	add_copy 'sgipool-no module'
	awk '{ for (i = NF; i; i--) printf "%s ", $i; print "" }' "$HERE/tables/caches" \
		>"$tables/sgipool-my-nic/caches"
	printf '%s\n' name node >"$tables/sgipool-my-nic/guard"
	same "$(once | head -n 3)" '118M held   +69.0M saved   432K releasable   9 classes   9 caches   3 copies
3.1M live   9945 free   - allocs/s   - fallbacks/s
guard 3 of 18   2.1M over_limit   69 no_memory   18 injected'
	same "$(once -s copy | awk '$1 == "node" { print $2, $4, $(NF - 3), $(NF - 2) }')" \
		$'bare 730 - 700k\nmy-nic 730 on 700k\nsgipool 730 off 700k'
	same "$(notes failures | awk '$1 == "request" { print $2, $3, $5 }')" \
		$'sgipool 3 3\nbare 3 3\nmy-nic 3 3'
	same "$(notes profile | head -n 2 | xargs)" \
		'class:40 sgipool queue_packet net 760k 29.0M class:40 my-nic queue_packet net 760k 29.0M'

	rm -r "$tables/sgipool"
	sed -i '2,$d' "$tables"/sgipool-my-nic/{holders,profile} "$tables/sgipool-bare/holders"
	same "$(notes profile)" 'The tables of bare have no profile.
No sampled object is live. To switch sampling on:
  echo 100 >/sys/module/my_nic/parameters/sgipool_sample_ms'
	same "$(notes holders | sed -n 4,5p)" '  echo 1 >/sys/module/my_nic/parameters/sgipool_guard
  echo "NAME 1" >/sys/kernel/debug/sgipool-my-nic/guard'
	same "$(once -t "$tables/sgipool-bare/" | awk '$1 == "node" { print $2 }')" bare

	rm "$tables/sgipool-bare/fallback"
	same "$(once | sed -n 2p)" '1.0M live   3315 free   - allocs/s   - fallbacks/s   1 unreadable'
	rm -r "$tables/sgipool-my-nic"
	fails_with 'cannot read .*sgipool-bare: fallback: No such file' once
	rm -r "$tables/sgipool-bare"
	fails_with 'cannot read .*: there are none' once
}

# Between the samples, one copy goes and one of two equal names allocates.
report_gives_each_copy_its_rates() {
	local output last

	for host in a b z; do add_copy "sgipool-$host"; done
	last=$tables/sgipool-z
	sed -i 's/ 1000 / 5000 /' "$tables/sgipool-b/caches"
	rm "$last/fallback"
	mkfifo "$last/fallback"
	{
		exec 3>"$last/fallback"
		rm -r "$tables/sgipool-a"
		sed -i 's/ 1000 / 9000 /' "$last/caches"
		sed 's/10$/15/' "$HERE/tables/fallback" >"$last/next"
		sed -i 's/10$/8005/' "$tables/sgipool-b/fallback"
		mv "$last/next" "$last/fallback"
		cat "$HERE/tables/fallback" >&3
	} &
	output=$(once --delay 1)
	echo "$output"
	same "$(awk 'NR == 2 { slab = $7 } $1 == "node" { print $2, ($6 > 0), $6 == slab }' \
		<<<"$output")" $'b 0 0\nz 1 1'
}

report_refuses_bad_input() {
	copy_tables
	fails_with 'unrecognized arguments: -x' once -x
	fails_with '-s/--sort: expected one argument' once -s
	fails_with "no column '\*'" once -s '*'
	fails_with "no view 'all'. There are: pools" once -v all
	fails_with "no column 'held' in the view 'profile'" once -s held -v profile
	sed -i 1s/bytes/other/ "$tables/profile"
	fails_with '"profile" has no column "bytes"' once -v profile
	fails_with "whole seconds, not '1;id'" once -d '1;id'
	fails_with 'there is no folder /nowhere' once -t /nowhere
	fails_with 'there is no folder /no.033where' once -t $'/no\ewhere'
	fails_with 'not allowed with' once --json --prometheus
	same "$(once -x 2>/dev/null || echo $?) $(once -t /nowhere 2>/dev/null || echo $?)" '2 1'
	echo 'short 8 1' >>"$tables/caches"
	fails_with '"caches" has a row of 3 values under 17 columns' once
	sed -i '$d; s/ 730 / many /' "$tables/caches"
	fails_with '"caches" has "many" in the column "live"' once
	sed -i 1s/injected/other/ "$tables/caches"
	fails_with '"caches" has no column "injected"' once
	sed 1s/saved/other/ "$HERE/tables/caches" >"$tables/caches"
	fails_with '"caches" has no column "saved"' once
	rm "$tables/caches"
	fails_with 'cannot read .*caches: No such file' once
}
