# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The SMB client, against the kernel's own server on the guest's loopback. netfs
# allocates from its mempools, and asks their caches for their sizes.

need libglib2.0-0 libnl-genl-3-200

PACKAGE_DIR=$OUT/$name/package

ways=(header)
paths=(fs/smb/client/{Makefile,'*.[ch]'})
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile
ccflags-y += -I$(src)/origin # for the headers that it names by "../"'
guest=(--in-turns --module ksmbd --module nls_utf8 --module cmac --module ccm
	--module gcm --module ghash-generic --program "$PACKAGE_DIR/usr/sbin/ksmbd.mountd")

# The kernel's headers come without its ASN.1 compiler.
compile_grammar() {
	local source=$1 stem=cifs_spnego_negtokeninit.asn1

	[[ ! -e $2/$stem.h ]] || return 0
	gcc -idirafter "$source/include" -o "$work/asn1" "$source/scripts/asn1_compiler.c"
	"$work/asn1" "$source/fs/smb/client/$stem" "$2/$stem".{c,h}
}

link_sources() {
	local source

	source=$("$ROOT/scripts/kernel" "$source_kernel" --source)
	[[ -e $PACKAGE_DIR/usr/sbin/ksmbd.mountd ]] || unpack ksmbd-tools "$PACKAGE_DIR"
	link_paths "$1"
	ln -sfn "$source/fs/smb/client" "$1/origin"
	compile_grammar "$source" "$1"
}

checks() {
	runs 'files that are written to a share arrive, and are read back'
}
