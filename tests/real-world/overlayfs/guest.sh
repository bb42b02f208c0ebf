# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# A container's root: three layers, each with files of its own in the same
# directories, searched by name. The host's GNU find is used, in /bin.

CACHES=$SMALL_KMALLOC
DIRECTORIES=20
FILES=100
SEARCHES=10

prepare() {
	insmod overlay.ko
	mkdir /layers /merged
	mount -t tmpfs layers /layers
	mkdir /layers/work
	for layer in base packages upper; do
		for directory in $(seq $DIRECTORIES); do
			mkdir -p "/layers/$layer/$directory"
			seq $FILES | sed "s|.*|/layers/$layer/$directory/&-$layer.txt|" | xargs touch
		done
	done
	mount -t overlay overlay /merged \
		-o lowerdir=/layers/packages:/layers/base,upperdir=/layers/upper,workdir=/layers/work
	rm /merged/1/7-base.txt
}

workload() {
	for _ in $(seq $SEARCHES); do
		expect_eq "$(/bin/find /merged -name '7-*' | wc -l)" $((DIRECTORIES * 3 - 1)) \
			"the files found"
	done
}

served() {
	kmalloc_served 96
}

unload() {
	umount /merged
	remove overlay
}
