# SPDX-License-Identifier: GPL-2.0
"""The copies of sgipool: sgipool.ko, and one in each module that embeds it.

All copies use the same names for their symbols and types, and may be of different versions. So
a symbol is chosen by the module that it lies in, and a type by the folder of its source file.
"""

from collections.abc import Iterator

from drgn import IntegerLike, Object, Program, Symbol, Type, sizeof

from .kernel import for_each_module, module_contains, text

# Where each type is defined that the helpers name.
SOURCES = {
    "enum state": "core/debug/guard.c",
    "struct record": "core/debug/guard.c",
    "struct sgipool_cache": "core/cache/cache.h",
    "struct sgipool_counts": "core/cache/live.h",
    "struct sgipool_heap": "core/heap/heap.h",
    "struct sgipool_nolock": "core/path/nolock.c",
    "struct sgipool_owner": "core/heap/heap.h",
    "struct sgipool_rcu": "core/path/rcu.h",
    "struct sgipool_reserve": "core/path/reserve.c",
}
IDENTITY_SOURCE = "core/heap/identity.c"


class Copy:
    """One copy. Raises LookupError if drgn lacks the debug information that fits it."""

    def __init__(self, module: Object) -> None:
        self.prog: Program = module.prog_
        self.module = module
        self.name = text(module.name)
        self.identity: int = self.symbol("__sgipool_identity").address
        self.registry = self.variable("sgipool_registry", "struct list_head")
        self.linear_size = self.variable("__sgipool_linear_size", "unsigned long")
        self._folder = self._source_folder()
        self._types: dict[str, Type] = {}
        if sizeof(self.type("struct sgipool_cache")) != self.symbol("sgipool_stopped").size:
            raise LookupError("its types cannot be told from another copy's; load only its own")

    def symbol(self, name: str) -> Symbol:
        for symbol in self.prog.symbols(name):
            if module_contains(self.module, symbol.address):
                return symbol
        raise LookupError("no debug information is loaded for it")

    def variable(self, name: str, type: str) -> Object:
        return Object(self.prog, type, address=self.symbol(name).address)

    def type(self, name: str) -> Type:
        if name not in self._types:
            self._types[name] = self.prog.type(name, self._folder + SOURCES[name])
        return self._types[name]

    def pointer(self, type: str, address: IntegerLike) -> Object:
        """An address as a pointer to this copy's own version of a structure."""
        return Object(self.prog, self.prog.pointer_type(self.type(type)), address)

    def _source_folder(self) -> str:
        """drgn gives an address's source file only for a stack frame, so this makes one up."""
        registers = self.prog.type("struct pt_regs")
        for counter in filter(registers.has_member, ("ip", "pc", "nip")):
            frame = Object(self.prog, registers, {counter: self.identity})
            try:
                path: str = self.prog.stack_trace(frame)[0].source()[0]
            except (LookupError, NotImplementedError):
                break
            if path.endswith(IDENTITY_SOURCE):
                return path.removesuffix(IDENTITY_SOURCE)
        return ""


def modules_with_copies(prog: Program) -> Iterator[Object]:
    """A host is known by its parameters, which needs none of its debug information."""
    for module in for_each_module(prog):
        parameters = (text(module.kp[i].name) for i in range(module.num_kp))
        if text(module.name) == "sgipool" or "sgipool_bypass" in parameters:
            yield module


def load_copies(prog: Program) -> tuple[list[Copy], dict[str, str]]:
    copies, unreadable = [], {}
    for module in modules_with_copies(prog):
        try:
            copies.append(Copy(module))
        except LookupError as error:
            unreadable[text(module.name)] = str(error)
    return copies[::-1], unreadable


def for_each_copy(prog: Program) -> Iterator[Copy]:
    """Yield the copies that can be read, in the order in which they were loaded."""
    yield from load_copies(prog)[0]


def unreadable_copies(prog: Program) -> dict[str, str]:
    """The modules whose copies the helpers leave out, each with the reason."""
    return load_copies(prog)[1]
