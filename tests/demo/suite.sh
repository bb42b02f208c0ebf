# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# "make demo" on ordinary and on awkward files. The demo itself compares its
# counts with the host's; here its output is checked too.

demo() {
	make -s -C "$ROOT" demo "FILE=$1"
}

# shows FILE REGEX...: the demo succeeds, and prints a match for each.
shows() {
	local pattern

	demo "$1" | tee "$work/output"
	for pattern in "${@:2}"; do
		grep -Eq -e "$pattern" "$work/output" || die "nothing matches: $pattern"
	done
}

# repeated COUNT CHARACTER
repeated() {
	head -c "$1" /dev/zero | tr '\0' "$2"
}

write_files() {
	: >"$work/empty"
	printf 'b a\n\n\ta a\r\nb\f\va' >"$odd_name"
	{
		printf 'a\0b a\0b a\0c a \0 \\ caf\303\240 \377\240\205x\n'
		repeated $((1 << 20)) w
	} >"$work/binary"
	repeated $((4 << 20 | 1)) w >"$work/too-long"
}

odd_name="$work/it's a \"\$(file)\": *"

prepare write_files
it 'the default file' shows '' '^ +[0-9]+ +the ' '^ +word_pool ' '^ +size +[1-9]'
it 'an empty file' shows "$work/empty" ' 0 words, 0 different'
it 'an odd name, every separator, no final newline' \
	shows "$odd_name" '^ +4 +a +1 3 4$' '^ +2 +b +1 4$'
it 'NUL, high bytes and a 1 MiB word' \
	shows "$work/binary" ' 9 words, 8 different' '^ +2 +a\\000b +1$'
it 'a word that is too long' fails_with '4 MiB long' demo "$work/too-long"
it 'a missing file' fails_with 'there is no file' demo "$work/missing"
it 'a folder' fails_with 'is not a file' demo "$work"
