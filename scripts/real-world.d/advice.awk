# SPDX-License-Identifier: GPL-2.0
#
# Judges a report of sgipool-advise by the rows "name" of counts.csv: its "header alone" by
# the header way, and its "pool_build" by the pool way. Each saving must be within a
# factor of two of the measured one, or within 0.5% of the program's instructions. These
# programs are safe, so any alarm is false.

BEGIN {
	build[1] = "header alone"
	build[2] = pool_build
}
NR == FNR {
	split($0, cell, ",")
	if (cell[1] == name && cell[3] != "hand") {
		total = cell[7]
		measured[cell[3] == "header" ? 1 : 2] = cell[7] - cell[8]
		rows++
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
