# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# scripts/layers catches each kind of mistake, on tiny objects from the host's compiler.

# object NAME SYMBOL...: compile NAME.o, which defines a function and a variable
# named after the file, and uses each SYMBOL. Variables' names end in "_data".
object() {
	local name=${1##*/} symbol body=

	mkdir -p "$(dirname "$dir/$1")"
	for symbol in "${@:2}"; do
		case $symbol in
		*_data) body+="extern int $symbol; $symbol++;" ;;
		*) body+="void $symbol(void); $symbol();" ;;
		esac
	done
	gcc -x c -c -o "$dir/$1.o" - <<<"int ${name}_data; void $name(void) { $body }"
}

# layers OBJECTS [ROW...]: check OBJECTS, which are arguments for object() with
# commas between, against three layers and any further rows of the table.
layers() {
	local dir spec specs words objects=()

	dir=$(mktemp -d -p "$work")
	IFS=, read -ra specs <<<"$1"
	for spec in "${specs[@]}"; do
		read -ra words <<<"$spec"
		object "${words[@]}"
		objects+=("${words[0]}.o")
	done
	printf '%s\n' 'layer low/' 'layer high/' 'layer top.o' "${@:2}" >"$dir/table"
	"$ROOT/scripts/layers" "$dir/table" "$dir" "${objects[@]}"
}

# pairs N: N cycles of two objects, and an exception for each.
pairs() {
	local i list='' rows=()

	for ((i = 0; i < $1; i++)); do
		list+="low/a$i b$i, low/b$i a$i,"
		rows+=("cycle low/a$i.o A reason.")
	done
	layers "$list" "${rows[@]}"
}

prepare need gcc binutils
it 'uses downwards, sideways and of the kernel pass' \
	layers 'low/a printk, low/b a, high/c a b_data, top c a'
it 'so do objects that use nothing' layers 'low/a, top'
it 'a call upwards fails' \
	fails_with '^low/a.o uses high/b.o, .* higher layer: b$' layers 'low/a b, high/b'
it 'so does a use of data' \
	fails_with '^high/a.o uses top.o, .* higher layer: top_data$' layers 'high/a top_data, top'
it 'a cycle inside a layer fails' \
	fails_with '^low/c.o uses low/a.o in a cycle: a_data$' \
	layers 'low/a b, low/b c, low/c a_data'
it 'an object in no layer fails' fails_with '^lower/b.o is in no layer' layers 'low/a, lower/b'

it 'four exceptions pass' pairs 4
it 'five fail' fails_with 'there are 5 exceptions' pairs 5
it 'an exception allows no other cycle' \
	fails_with '^low/b.o uses low/c.o in a cycle' \
	layers 'low/a b, low/b a c, low/c b' 'cycle low/a.o A reason.'
it 'nor a call upwards' \
	fails_with 'higher layer' layers 'low/a b, high/b a' 'cycle low/a.o A reason.'
it 'an exception without a cycle fails' \
	fails_with 'low/a.o is not needed' layers 'low/a b, low/b' 'cycle low/a.o A reason.'
it 'so does a second one for the same cycle' \
	fails_with 'is not needed' \
	layers 'low/a b, low/b a' 'cycle low/a.o A reason.' 'cycle low/b.o A reason.'
it 'and one without a reason' \
	fails_with 'OBJECT REASON' layers 'low/a b, low/b a' 'cycle low/a.o'

it 'an object that is missing is an error' \
	fails_with 'cannot read' "$ROOT/scripts/layers" "$ROOT/scripts/layers.txt" "$work" main.o
