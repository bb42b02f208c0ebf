# SPDX-License-Identifier: GPL-2.0
"""Read the sections of a module's file, and where it refers to other code's symbols."""

import struct
from typing import Iterator, NamedTuple

SHT_RELA = 4
SHF_ALLOC = 2
SYMBOL_SIZE = 24


class Section(NamedTuple):
    """A section header, with the fields in the file's order."""

    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Reference(NamedTuple):
    """A relocation against a symbol that the module imports."""

    symbol: str
    section: str
    offset: int
    type: int


class Elf:
    """A 64-bit relocatable file of either byte order. ValueError says what is wrong with it."""

    def __init__(self, image: bytes) -> None:
        if not image.startswith(b"\x7fELF"):
            raise ValueError("it is not a kernel module")
        if not image.startswith(b"\x7fELF\x02"):
            raise ValueError("it is not a 64-bit module")
        self.image = image
        self.order = "<" if image[5:6] == b"\x01" else ">"
        try:
            machine, table, size, count, names = self.unpack("18xH20xQ10xHHH", 0)
            self.machine = machine
            self.sections = [Section(*self.unpack("IIQQQQII", table + i * size))
                             for i in range(count)]
            self.names = [self.string(names, section.name) for section in self.sections]
            self.references = list(self.read_references())
        except (struct.error, IndexError, OverflowError, ValueError) as error:
            raise ValueError("it is damaged") from error

    def unpack(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(self.order + layout, self.image, offset)

    def string(self, table: int, index: int) -> str:
        start = self.sections[table].offset + index
        return self.image[start:self.image.index(0, start)].decode(errors="replace")

    def contents(self, name: str) -> bytes:
        """Return the bytes of a section, or none if there is no such section."""
        if name not in self.names:
            return b""
        section = self.sections[self.names.index(name)]
        return self.image[section.offset:section.offset + section.size]

    def word(self, section: str, offset: int) -> int:
        return self.unpack("I", self.sections[self.names.index(section)].offset + offset)[0]

    def read_references(self) -> Iterator[Reference]:
        for table in self.sections:
            if table.type != SHT_RELA or not self.sections[table.info].flags & SHF_ALLOC:
                continue
            symbols = self.sections[table.link]
            entries = self.image[table.offset:table.offset + table.size]
            for offset, info, _ in struct.iter_unpack(self.order + "QQq", entries):
                name, home = self.unpack("I2xH", symbols.offset + (info >> 32) * SYMBOL_SIZE)
                if name and not home:
                    yield Reference(self.string(symbols.link, name), self.names[table.info],
                                    offset, info & 0xffffffff)
