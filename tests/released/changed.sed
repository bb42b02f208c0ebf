# SPDX-License-Identifier: GPL-2.0
#
# The release pooled a cache with a usercopy window, and so lost the bounds check. Such a
# cache is now slab memory. The two tests of it still run, and expect that.
/"user", size/ { n; s/true, 32/false, 32/ }
/KMEM_CACHE_USERCOPY/ s/true, 8/false, 8/

# These clients check that they get pool pages, so they take the upgrade step in CHANGELOG.md.
# Its switch pools type-safe caches too.
/^ccflags-y/ s/$/ -DSGIPOOL_DROPIN_ALL_CACHES/
/SLAB_TYPESAFE_BY_RCU, false/ s/false/true/
