# SPDX-License-Identifier: GPL-2.0
#
# Judges a report of sgipool-advise by the rows "title" of docs/real-programs.md: its "header
# alone" by the first table, and its "pool_build" by the second. Each saving must be within a
# factor of two of the measured one, or within 0.5% of the program's instructions. These
# programs are safe, so any alarm is false.

BEGIN {
	build[1] = "header alone"
	build[2] = pool_build
}
NR == FNR {
	gsub(/[`,]/, "")
	if (split($0, cell, / *\| */) > 8 && cell[2] == title) {
		total = cell[3]
		measured[++rows] = cell[3] - cell[4]
	}
	next
}
{
	for (way = 1; way <= 2; way++)
		if (index($0, build[way]) == 1)
			predicted[way] = $(split(build[way], words, " ") + 2) / 1e6
}
/^Other code frees/ { alarm = 1 }

function near(guess, truth) {
	if ((guess - truth) ^ 2 <= (total * 0.005) ^ 2)
		return 1
	return guess >= truth / 2 && guess <= truth * 2
}

END {
	for (way = 1; way <= 2; way++) {
		if (!(way in predicted) || !near(predicted[way], measured[way]))
			wrong = 1
		printf "%s: predicted %.1f million, measured %.1f of %.1f\n", build[way],
			predicted[way], measured[way], total
	}
	if (alarm)
		print "a false alarm"
	exit rows != 2 || wrong || alarm
}
