# SPDX-License-Identifier: GPL-2.0
"""What the kernel's functions do with memory. No name here has its "_noprof" ending."""

import re
from fnmatch import fnmatchcase
from typing import Optional

# The allocators that the drop-in header redirects.
KMALLOC = re.compile(r"(__)?kmalloc(_cache|_node|_cache_node)?(_trace)?|krealloc(_node_align)?")
CACHE_ALLOC = re.compile(r"kmem_cache_alloc(_lru|_node)?")
CACHE_CREATE = re.compile(r"(__)?kmem_cache_create(_args|_usercopy)?")

# The calls with which a module ends an object's life, and which argument the object is.
FREES = {
    "kfree": 0, "kfree_const": 0, "kfree_sensitive": 0,
    "kvfree": 0, "kvfree_atomic": 0, "kvfree_sensitive": 0,
    "krealloc": 0, "krealloc_node_align": 0, "kvrealloc": 0, "kvrealloc_node_align": 0,
    "mempool_free": 0, "kmem_cache_free": 1, "kvfree_call_rcu": 1,
}

# Why an import may hand a pool object to the kernel, and the patterns of those that may.
TAKERS = {
    "frees its argument": """
        kfree_link kfree_strarray argv_free bitmap_free free_bucket_spinlocks
        free_cpumask_var groups_free sock_k*free_s sgl_free* textsearch_destroy
        public_key*_free flow_action_cookie_destroy lwtstate_free drm_mode_destroy
        drm_gem_fb_destroy video_device_release pinctrl_utils_free_map
        pinconf_generic_dt_free_map *_free_singlespawn_instance""",
    "frees a key's payload": "user_destroy user_free_preparse user_revoke user_update",
    "takes over a buffer": """
        *build_skb* debugfs_create_str dma_fence_array_create dma_fence_array_init
        drm_mode_probed_add disk_set_independent_access_ranges""",
    "keeps sending from a page after it returns": "kernel_sendpage* skb_splice_from_iter",
    "takes over an object, and by default frees it": """
        dma_fence_init* dma_fence_free dma_fence_chain_init __kunit_add_resource
        __serio_register_port __gameport_register_port tty_port_put sk_psock_drop
        drm_atomic_helper_*_destroy_state""",
    "frees a member that the module may have set": """
        usb_submit_urb usb_free_urb seq_release_private simple_attr_release
        platform_device_alloc tcf_exts_destroy tcf_idrinfo_destroy fb_dealloc_cmap
        __xfrm_state_destroy ife_release_meta_gen""",
    "maps memory for DMA": "dma_map_page_attrs dma_map_sg_attrs dma_map_sgtable",
    "does not link with a switch": "kmem_cache_charge kfree_call_rcu_nolock",
    "allocates without a trace event": "kmem_cache_alloc_bulk mempool_alloc_bulk",
}


def plain(symbol: str) -> str:
    return symbol.removesuffix("_noprof")


def allocates(name: str) -> bool:
    """Would the drop-in header serve this call's objects?"""
    return bool(KMALLOC.fullmatch(name) or CACHE_ALLOC.fullmatch(name) or name == "mempool_alloc")


def risk(name: str) -> Optional[str]:
    """Return why importing this function counts against the switches, if it does."""
    for reason, patterns in TAKERS.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
            return reason
    return None
