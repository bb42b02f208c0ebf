# SPDX-License-Identifier: GPL-2.0
"""A heap's blocks, entries and links. core/heap/block.h and include/fast.h have the encodings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from drgn import IntegerLike, Object, cast, container_of, sizeof
from drgn.helpers.linux.mm import compound_head, page_to_virt

from .copies import Copy
from .kernel import POOL_MARKS, DamageError, list_nodes, marked_page, node_count
from .macros import GRAIN, OPEN, RED_ZONE


@dataclass(frozen=True)
class Block:
    """Pages that were divided into objects together, and the ends of their own free list."""

    start: int
    entries: range
    objects: range
    head: int
    tail: int
    length: int
    node: Object


class Heap:
    """It remembers the blocks that it has seen, so a live kernel needs a new one for each look."""

    def __init__(self, copy: Copy, address: IntegerLike) -> None:
        self.prog = copy.prog
        self.object = copy.pointer("struct sgipool_heap", address)
        self.is_guarded = bool(self.object.quarantine)
        self.batch = int(self.object.batch)
        self.nodes = [self.object.nodes[nid].read_() for nid in range(node_count(self.prog))]
        self.nodes = [node for node in self.nodes if node]
        self.blocks: dict[int, Block] = {}

        self._layout = self.object.layout.read_()
        self._link_offset = int(self._layout.link_offset)
        self._decoder = int(self.object.decoder)
        self._word_bits = 8 * sizeof(self.object.decoder)
        self._page_shift = int(self.prog["PAGE_SHIFT"])
        self._linear_size = int(copy.linear_size)
        if not self._layout.stride or not self._layout.pitch or self._layout.order >= GRAIN:
            raise DamageError("a heap's layout is impossible")
        self._by_page: dict[int, Block | None] = {}
        self._owners = {
            int(owner.address_of_()) | OPEN: node
            for node in self.nodes
            for owner in (node.owner, node.evacuator)
        }

    def block_at(self, address: int) -> Block | None:
        """The block of this heap that any address lies in."""
        number = address >> self._page_shift
        if number not in self._by_page:
            self._by_page[number] = self._read_block(address)
        return self._by_page[number]

    def _read_block(self, address: int) -> Block | None:
        page = marked_page(self.prog, address, POOL_MARKS)
        if page is None or int(page.private) not in self._owners:
            return None
        first_page = compound_head(page)
        word = int(cast("struct folio *", first_page).index)
        max_order = len(self._layout.objects) - 1
        order = word % GRAIN
        if order > max_order:
            return None
        start = int(page_to_virt(first_page))
        count = int(self._layout.objects[order])
        stride, pitch = int(self._layout.stride), int(self._layout.pitch)
        first = start + int(self._layout.first)
        if count * max(stride, pitch) > 1 << (self._page_shift + order):
            return None

        bits = self._page_shift + (max_order if self._word_bits == 64 else int(self._layout.order))
        mask = (1 << bits) - GRAIN
        tail_shift = bits - (GRAIN.bit_length() - 1)
        block = Block(
            start=start,
            entries=range(start, start + count * stride, stride),
            objects=range(first, first + count * pitch, pitch),
            head=(start & ~mask) + (word & mask),
            tail=(start & ~mask) + (word >> tail_shift & mask),
            length=word >> (bits + tail_shift),
            node=self._owners[int(page.private)],
        )
        return self.blocks.setdefault(start, block)

    def filed_blocks(self, head: Object) -> Iterator[Block | None]:
        """Yield the blocks on one of a node's lists, and None for what is no block of ours."""
        for link in list_nodes(head):
            yield self.block_at(int(page_to_virt(container_of(link, "struct page", "lru"))))

    def object_of(self, entry: int) -> int | None:
        """The client's object that an entry stands for, or None if the address is no entry."""
        block = self.block_at(entry)
        if block is None or entry not in block.entries:
            return None
        return block.objects[block.entries.index(entry)]

    def entry_around(self, address: int) -> int | None:
        """The entry of the object whose bytes, padding or red zones hold an address."""
        block = self.block_at(address)
        if block is None:
            return None
        offset = address - block.objects.start + (RED_ZONE if self.is_guarded else 0)
        index = offset // block.objects.step
        return block.entries[index] if 0 <= index < len(block.entries) else None

    def follow(self, entry: int) -> int | None:
        """Where an entry's link leads, which may be anywhere, or None at the end of a list."""
        link = self.prog.read_word(entry + self._link_offset)
        target: int = (link * self._decoder - entry) % (1 << self._word_bits)
        # The end mark is 1 more than the start of the linear map.
        if target % (1 << self._page_shift) == 1 and 0 <= entry - target + 1 < self._linear_size:
            return None
        return target

    def has_link(self, entry: int) -> bool:
        """An allocation erases the link, and a client cannot forge one without the secret."""
        target = self.follow(entry)
        return target is None or self.object_of(target) is not None
