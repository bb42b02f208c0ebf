# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The tools and their manual pages, for "make install" and "make deb" alike.

TOOLS=(sgipool-top sgipool-audit sgipool-advise)
PAGES=(sgipool-top.1 sgipool-audit.1 sgipool-advise.1)

# install_tools PREFIX
install_tools() {
	install -D -m 755 -t "$1/bin" "${TOOLS[@]/#/"$ROOT/tools/"}"
	install -D -m 644 -t "$1/share/man/man1" "${PAGES[@]/#/"$ROOT/tools/"}"
	install -D -m 644 -t "$1/share/sgipool-advise" "$ROOT"/tools/sgipool-advise.d/*
}

# remove_tools PREFIX
remove_tools() {
	rm -f -- "${TOOLS[@]/#/"$1/bin/"}" "${PAGES[@]/#/"$1/share/man/man1/"}"
	rm -rf -- "$1/share/sgipool-advise"
}
