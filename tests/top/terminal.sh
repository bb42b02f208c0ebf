# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # suite.sh sets TOP and tables
#
# The live screen, started from an interactive shell in a private tmux.

pane() {
	tmux -u -f /dev/null -S "$tables/tmux" "$@"
}

# shows REGEX: wait for the screen to match, as a whole.
shows() {
	local screen deadline=$((SECONDS + 30))

	until screen=$(pane capture-pane -p) && [[ $screen =~ $1 ]]; do
		((SECONDS < deadline)) || die "the screen never matched '$1':"$'\n'"$screen"
		sleep 0.05
	done
}

# after KEYS REGEX
after() {
	local keys

	read -ra keys <<<"$1"
	pane send-keys "${keys[@]}"
	shows "$2"
}

enter() {
	pane send-keys -l "$1"
	pane send-keys Enter
}

# open_terminal: open an 80 by 24 terminal on "tables", until the test ends.
open_terminal() {
	copy_tables
	trap 'pane kill-server' EXIT
	pane new-session -d -x 80 -y 24 'PS1="ready> " HISTFILE= exec dash -i'
	shows 'ready>'
	tty=$(pane display-message -p '#{pane_tty}')
	modes=$(stty -g <"$tty")
}

# start [OPTION]...: run the tool, with its process id in a file.
start() {
	echo "echo \$\$ >${tables@Q}/pid; LC_ALL=${LOCALE:-C} exec ${TOP@Q} -t ${tables@Q} $*" \
		>"$tables/start"
	enter "clear; sh ${tables@Q}/start"
	shows 'q quit'
}

# restored STATUS: the shell is back, and its terminal is as it was.
restored() {
	shows 'ready>'
	same "$(stty -g <"$tty")" "$modes"
	same "$(pane display-message -p '#{alternate_on} #{cursor_flag}')" '0 1'
	enter 'echo "status $?."'
	shows "status $1\\."
}

# quieten: no allocation has failed, and nothing is guarded.
quieten() {
	local table

	sed -i '2,$d' "$tables/guard"
	for table in classes caches; do
		awk 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "failures") failures = i }
		     NR > 1 { $failures = 0 } 1' "$HERE/tables/$table" >"$tables/$table"
	done
}

FIRST_ROW=$'NAME[^\n]*\n'

terminal_sorts_by_keys() {
	open_terminal
	start
	shows "vHELD.*class:40 .* 99% #+\\..*node .* 25% #+\\.+"
	after s "vSIZE[^"$'\n'"]*"$'\n'request
	after s "\\^SIZE[^"$'\n'"]*"$'\n''class:8 '
	after 'F5 Right x n' "NAME\\^.*class:8 .*class:24 .*class:40 "
	after b 'BACKING\^.*guard.*pool.*slab:size'
}

# A cursor key with Shift, F9 and F11 have digits in them, which choose no view.
terminal_changes_views() {
	open_terminal
	start -d 1000
	shows 'guard 2 of 6 .*FAILURES +GUARD.*node [^'$'\n'']* 700k +off.*\[1 pools\]'
	after 2 'vFAILURES OVER_LIMIT NO_MEMORY INJECTED.*node +700k +700k +0 +1 .*\[2 failures\]'
	after y "vNO_MEMORY[^"$'\n'"]*"$'\n''class:40 +25 +0 +20 +5 '
	after Tab "${FIRST_ROW}class:8 +add_word +index +500 +3.9K.*\\[3 holders\\]"
	after 'S-Up F9 F11 f f' 'FUNCTIONv.*read_label.*open_socket.*add_word'
	after 4 'vBYTES.class:40 +queue_packet +net +760k +29.0M.*\[4 profile\]   a-z sort'
	after Tab 'vHELD.*\[1 pools\]'
}

# Failures and guard take no room from other columns until there is something to show.
terminal_leaves_out_quiet_columns() {
	open_terminal
	quieten
	start
	shows 'NAME +SIZE +LIVE +FREE +ALLOCS/S +vHELD +SAVED +FULL *'$'\n'
}

terminal_explains_an_empty_view() {
	open_terminal
	sed -i '2,$d' "$tables/holders" "$tables/profile"
	start -d 1000 --view holders
	shows 'one cache:.  echo 1 >/sys/module/sgipool/parameters/guard'
	after 4 'sampling on:.  echo 100 >/sys/module/sgipool/parameters/sample_ms'$'\n\n'
	pane resize-window -x 30 -y 12
	shows '  echo 100 >/sys/module/sgipoo.l/parameters/sample_ms'
	cp "$HERE/tables/profile" "$tables"
	after Space 'class:40 .*29.0M'
}

terminal_follows_the_tables() {
	open_terminal
	LOCALE=C.UTF-8 start
	shows '▼HELD.*100% ■'
	sed -i 's/^request/renamed/' "$tables/caches"
	shows renamed
}

terminal_shows_the_peak() {
	open_terminal
	quieten
	sed -i /^my/d "$tables/caches"
	add_peak "$tables"
	start
	shows 'vHELD +PEAK .*node [^'$'\n'']* 160K +320K '
	after P 'HELD +vPEAK'
}

terminal_may_be_unknown() {
	open_terminal
	enter 'export TERM=no-such-terminal'
	start
	after s 'vSIZE'
}

terminal_follows_the_copies() {
	open_terminal
	rm "$tables"/{classes,caches}
	add_copy sgipool
	start -d 1000
	shows 'NAME +(SIZE|LIVE)'
	add_copy sgipool-hello
	after Space '2 copies.*NAME +COPY .*FAILURES +GUARD.*node +sgipool .*node +hello '
	after 3 'class:8 +sgipool +add_word .*class:8 +hello +add_word '
	rm -r "$tables/sgipool"
	after 1 "3 caches.[^ ].*${FIRST_ROW}class:40 +hello [^"$'\n'"]*.node +hello "
	rm "$tables/sgipool-hello/caches"
	after Space '1 unreadable.*Waiting for a module'
	rm -r "$tables/sgipool-hello"
	after Space 'fallbacks/s.[^ ].*Waiting for a module'
	add_copy sgipool-again
	after Space 'node +again '
	pane send-keys q
	restored 0
}

terminal_scrolls() {
	open_terminal
	add_caches 100
	start -d 1000
	shows "${FIRST_ROW}cache100 .*1-19 of 106"
	after 'j Down Down Up' "${FIRST_ROW}cache98 .*3-21 of"
	after NPage "${FIRST_ROW}cache79 .*22-40 of"
	after End 'class:24.*88-106 of'
	after 'j k' '87-105 of'
	after PPage '68-86 of'
	after Home ' 1-19 of'
	add_caches 1
	after Space 'of 107'
}

# The long delay shows that the resize itself causes the new screen.
terminal_resizes() {
	open_terminal
	quieten
	echo "$(printf %0200d 0)#2 8 1 1 1 1 99999999 0 0 m pool 0 0 0 0 0 0" >>"$tables/caches"
	start -d 1000
	pane resize-window -x 30 -y 6
	shows $'^NAME +LIVE +vHELD +SAVED\n0+~0*#2 +1 +95.4M +0\nclass:40.*1-4 of 7'
	pane resize-window -x 5 -y 2
	shows $'^NAME\n000~2$'
	pane resize-window -x 160 -y 30
	shows 'held.*RELEASABLE.*BACKING.*slab:size'
}

terminal_is_restored() {
	open_terminal
	for end in q:0 C-c:130 TERM:143 HUP:129 C-z:148; do
		start
		case $end in
		TERM:* | HUP:*) kill -s "${end%:*}" "$(<"$tables/pid")" ;;
		*) pane send-keys "${end%:*}" ;;
		esac
		restored "${end#*:}"
	done
	enter fg
	shows 'q quit'
	rm "$tables/classes"
	restored 1
	shows 'sgipool-top: cannot read'
}
