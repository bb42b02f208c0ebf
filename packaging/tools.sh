# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The tools and their manual pages, for "make install" and "make deb" alike.

TOOLS=(sgipool-top sgipool-advise)
# The commands and their Python package lie here, below the prefix. bin/ has links to them.
TOOLS_HOME=share/sgipool-tools

# install_tools PREFIX
install_tools() {
	local tool file

	remove_tools "$1"
	mkdir -p "$1/bin"
	for tool in "${TOOLS[@]}"; do
		install -D -m 755 -t "$1/$TOOLS_HOME" "$ROOT/tools/$tool"
		install -D -m 644 -t "$1/share/man/man1" "$ROOT/tools/$tool.1"
		ln -sr "$1/$TOOLS_HOME/$tool" "$1/bin/$tool"
	done
	find "$ROOT/tools/sgipool" -name __pycache__ -prune -o -type f -printf '%P\n' |
		while read -r file; do
			install -D -m 644 "$ROOT/tools/sgipool/$file" "$1/$TOOLS_HOME/sgipool/$file"
		done
}

# remove_tools PREFIX: an older release's too, which had sgipool-audit and share/sgipool-advise.
remove_tools() {
	local tool

	for tool in "${TOOLS[@]}" sgipool-audit; do
		rm -f -- "$1/bin/$tool" "$1/share/man/man1/$tool.1"
	done
	rm -rf -- "${1:?}/$TOOLS_HOME" "$1/share/sgipool-advise"
}
