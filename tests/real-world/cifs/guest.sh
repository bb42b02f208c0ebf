# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# A tree of small files and one large file go to a share. It is mounted again before
# they are read back, so that they come from the server.

# The server's own form of the password "password": the MD4 of its UTF-16, in base64.
HASH=iEb36u6PsRetBr3YMLdYbA==

mount_share() {
	mount -t cifs //127.0.0.1/share /mnt -o ip=127.0.0.1,username=root,password=password
}

prepare() {
	ip link set lo up
	insmod cifs.ko
	mkdir -p /etc/ksmbd /run /share /mnt
	mount -t tmpfs share /share
	printf '%s\n' root:x:0:0::/: nobody:x:65534:65534::/: >/etc/passwd
	echo "root:$HASH" >/etc/ksmbd/ksmbdpwd.db
	printf '%s\n' '[global]' '[share]' 'path = /share' 'read only = no' >/etc/ksmbd/ksmbd.conf
	ksmbd.mountd --nodetach &
	until netstat -ltn | grep -q :445; do sleep 0.1; done
	make_tree
	head -c 2097152 /dev/urandom >/tmp/tree/large
}

workload() {
	mount_share
	cp -r /tmp/tree /mnt
	umount /mnt
	mount_share
	cp -r /mnt/tree /tmp/copy
	umount /mnt
}

served() {
	for cache in cifs_mpx_ids cifs_small_rq cifs_io_request cifs_io_subrequest; do
		cache_served $cache
	done
}

# The comparisons are here to keep them out of the figures.
unload() {
	diff -r /tmp/tree /share/tree
	diff -r /tmp/tree /tmp/copy
	until_unused cifs
	remove cifs
}
