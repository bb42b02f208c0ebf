# SPDX-License-Identifier: GPL-2.0
#
# Reads counts.csv, then prints docs/real-programs.md with new text between each line
# "<!-- counts: PART -->" and the next "<!-- end -->".

BEGIN { FS = "," }
NR == 1 { next }
NR == FNR {
	if (!($1 in title))
		names[++programs] = $1
	title[$1] = $2 ~ /_/ ? "`" $2 "`" : $2
	version[$1] = $4
	boots[$1] = $6
	slub[$1] = $7
	total[$1, $3] = $8
	change[$1, $3] = 100 * ($8 / $7 - 1)
	in_calls[$1, $3] = 100 * ($13 - $12) / $7
	if ($3 == "header")
		share[$1] = 100 * $12 / $7
	if ($3 != "hand" && (!($1 in best) || change[$1, $3] < best[$1]))
		best[$1] = change[$1, $3]
	next
}
FNR == 1 { sort_by_gain() }
$0 == "<!-- end -->" { replacing = 0 }
!replacing { print }
$0 == "<!-- counts: summary -->" { replacing = 1; summary() }
$0 == "<!-- counts: unedited -->" { replacing = 1; unedited() }
$0 == "<!-- counts: by hand -->" { replacing = 1; by_hand() }

function sort_by_gain(    i, j, name) {
	for (i = 2; i <= programs; i++) {
		name = names[i]
		for (j = i; j > 1 && best[names[j - 1]] > best[name]; j--)
			names[j] = names[j - 1]
		names[j] = name
	}
}

function summary(    i, list) {
	for (i = 1; i <= programs && best[names[i]] <= -10; i++)
		list = list (i == 1 ? ": " : ", ") title[names[i]]
	printf "Of the %d programs that are counted, %d save a tenth or more", programs, i - 1
	printf " of all instructions with no edit%s.\n", list
}

function changes(name, way) {
	if (!((name, way) in total))
		return "| |"
	return sprintf("%+.1f%% | %+.1f%% |", change[name, way], in_calls[name, way])
}

function unedited(    i, name) {
	printf "| Program | Millions on SLUB | Own calls | Header | in own calls "
	print "| Switches | in own calls | Boots | Version |"
	print "|---|---:|---:|---:|---:|---:|---:|---:|---|"
	for (i = 1; i <= programs; i++) {
		name = names[i]
		printf "| %s | %.1f | %.1f%% | %s %s %d | %s |\n", title[name], slub[name], share[name],
			changes(name, "header"), changes(name, "pool"), boots[name], version[name]
	}
}

function millions(name, way) {
	return sprintf("%.1f (%+.1f%%)", total[name, way], change[name, way])
}

function by_hand(    i, name) {
	print "| Millions of instructions | SLUB | Header | Switches | By hand | Version |"
	print "|---|---:|---:|---:|---:|---|"
	for (i = 1; i <= programs; i++) {
		name = names[i]
		if ((name, "hand") in total)
			printf "| %s | %.1f | %s | %s | %s | %s |\n", title[name], slub[name],
				millions(name, "header"), millions(name, "pool"),
				millions(name, "hand"), version[name]
	}
}
