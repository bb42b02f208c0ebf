# SPDX-License-Identifier: GPL-2.0
#
# Judges a report of sgipool-advise by the row "title" of docs/real-programs.md. The saving
# that it gives for "build" must be within a factor of two of the measured one, or within
# 0.5% of the program's instructions. These programs are safe, so any alarm is false.

NR == FNR {
	gsub(/[`,]/, "")
	if (split($0, cell, / *\| */) > 8 && cell[2] == title) {
		total = cell[3]
		measured = cell[3] - cell[4]
	}
	next
}
index($0, build) == 1 { predicted = $(split(build, words, " ") + 2) / 1e6 }
/^Other code frees/ { alarm = 1 }
END {
	printf "predicted %.1f million, measured %.1f of %.1f%s\n", predicted, measured, total,
		alarm ? ", and a false alarm" : ""
	near = (predicted - measured) ^ 2 <= (total * 0.005) ^ 2
	near = near || predicted >= measured / 2 && predicted <= measured * 2
	exit !(total && predicted != "" && near && !alarm)
}
