# SPDX-License-Identifier: GPL-2.0
#
# Judges a report of sgipool-advise by the header's row for "name" in counts.csv. The saving
# must be within a factor of two of the measured one, or within 0.5% of the program's
# instructions. No event may be lost. These programs are safe, so any alarm is false.

NR == FNR {
	split($0, cell, ",")
	if (cell[1] == name && cell[3] == "header") {
		total = cell[7]
		measured = cell[7] - cell[8]
	}
	next
}
$1 == "saves" {
	gsub(",", "", $2)
	predicted = $2 + 0
	reported = 1
}
/^-DSGIPOOL_DROPIN_/ { switches = switches "; " substr($1, 18) " " $2 }
/freed by other code|, and dropped |kprobes missed|no object was followed/ { trouble = $0 }

function near(guess, truth) {
	if ((guess - truth) ^ 2 <= (total * 0.005) ^ 2)
		return 1
	return guess >= truth / 2 && guess <= truth * 2
}

END {
	printf "predicted %.1f million, measured %.1f of %.1f%s\n", predicted, measured, total, switches
	if (trouble)
		print trouble
	exit !total || !reported || !near(predicted, measured) || trouble != ""
}
