# SPDX-License-Identifier: GPL-2.0
"""A drgn script: compare what sgipool.dump finds with the accounts that the witnesses kept.

checks.py FOLDER [CHECK...] writes "ok", or the failure, to a file there for each check.
"""

import contextlib
import functools
import io
import re
import sys
import traceback
from pathlib import Path
from unittest import mock

from drgn import Object, cast, sizeof
from drgn.helpers.linux.list import list_for_each_entry
from drgn.helpers.linux.mm import virt_to_page

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from sgipool import dump  # noqa: E402
from sgipool.dump import State, command  # noqa: E402
from sgipool.dump.kernel import symbolize  # noqa: E402
from sgipool.dump.survey import check_running  # noqa: E402

prog = globals()["prog"]
COPIES = {"witness": "sgipool", "hermit": "hermit"}
FATES = {1: State.LIVE, 2: State.FREE, 3: State.AWAITS_RCU}
LOADERS = 2


class Account:
    """What a witness wrote down about one cache."""

    def __init__(self, module, account, caches):
        self.module = module
        self.cache = caches[int(account.cache)]
        self.name = self.cache.name
        self.culprit = int(account.culprit)
        self.items = account.items.value_()
        # An address may have been used twice, and then its later fate holds.
        fates = zip(self.items, account.fates.value_())
        self.fates = {item: FATES[fate] for item, fate in fates if fate}

    def having(self, state):
        return [item for item, fate in self.fates.items() if fate is state]

    def found(self):
        return list(dump.for_each_live_object(self.cache, item_type()))


def item_type():
    return prog.type("struct item", "witness.h")


@functools.cache
def all_accounts():
    caches = {int(cache.object): cache for cache in dump.for_each_cache(prog)}
    result = []
    for symbol in prog.symbols("witness_accounts"):
        head = Object(prog, "struct list_head", address=symbol.address).address_of_()
        listed = list(list_for_each_entry(prog.type("struct account", "witness.h"), head, "link"))
        module = listed[0].items[0].text.string_().decode().split()[0]
        result += [Account(module, account, caches) for account in listed]
    return result


def accounts(pattern):
    """Those whose cache's name matches, of both witnesses."""
    result = [account for account in all_accounts() if re.fullmatch(pattern, account.name)]
    equal({account.module for account in result}, set(COPIES))
    return result


def equal(actual, expected, what=""):
    assert actual == expected, f"{what}: {actual!r}, expected {expected!r}"


def run(*argv):
    """A command's status and output."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = command.main(prog, list(argv))
    return status, output.getvalue()


def says(status, pattern, *argv):
    actual, output = run(*argv)
    assert actual == status and re.search(pattern, output, re.M), f"{argv}: {actual}\n{output}"
    return output


@contextlib.contextmanager
def patched(address, value, size=8):
    """Make drgn read another value at an address."""
    original = prog.read(address, size)
    data = bytearray(value.to_bytes(size, "little"))
    prog.add_memory_segment(address, size, lambda _, count, at, __: bytes(data[at:at + count]))
    try:
        yield
    finally:
        data[:] = original


def caches():
    copies = list(dump.for_each_copy(prog))
    equal([copy.name for copy in copies], ["sgipool", "hermit"])
    equal(len({sizeof(copy.type("struct sgipool_cache")) for copy in copies}), 2, "layouts")
    equal(dump.unreadable_copies(prog), {})
    for module, copy in COPIES.items():
        listed = [cache for cache in dump.for_each_cache(prog) if cache.copy.name == copy]
        classes = {cache.name: cache.size for cache in listed if re.match(r"class:\d", cache.name)}
        equal(classes, {f"class:{size}": size for size in range(8, 129, 8)})
        equal(
            {cache.name for cache in listed if cache.module == module and cache.size}
            - set(classes),
            {account.name for account in accounts("(?!class).*") if account.module == module},
        )
    for account in accounts("(?!busy|bad_loop).*"):
        equal(account.cache.copy.name, COPIES[account.module])
        if account.name != "in_sort":  # which has bypassed the count
            held = len(account.fates) - len(account.having(State.FREE))
            equal(account.cache.live(), held, account.cache)


def live_objects():
    for account in accounts("(?!busy|slab|bad_rcu_list).*"):
        found = account.found()
        equal(sorted(map(int, found)), sorted(account.having(State.LIVE)), account.cache)
        for item in found[::7]:
            equal(account.items[item.serial], int(item))
            equal(item.text.string_().decode(), f"{account.module} {int(item.serial)}")
    # Nothing shows that an object behind a damaged RCU link has been freed.
    for account in accounts("bad_rcu_list"):
        found = set(map(int, account.found())) - set(account.having(State.AWAITS_RCU))
        equal(found, set(account.having(State.LIVE)))


def under_load():
    # A thread holds one item outside the account, and a batch that it carries has a tail. The
    # objects of a job that an RCU worker has begun are not bounded.
    for account in accounts("busy.*"):
        held = set(filter(None, account.items))
        found = set(map(int, account.found()))
        assert held, account.cache
        equal(held - found, set(), account.cache)
        if account.name != "busy_rcu":
            assert len(found - held) <= 2 * LOADERS, (account.cache, found - held)


def places():
    expected = {
        "plain": ["list of CPU", "spare batch", "depot", "list of block"],
        "two_nodes": ["remote list"],
        "large": ["inbox"],
        "reserved": ["reserve"],
        "nolock": ["nolock stash", "deferred list"],
        "guarded": ["quarantine", "list of CPU"],
        "guarded_nolock": ["nolock stash", "deferred list"],
        "rcu": ["RCU list", "RCU job"],
        "guarded_rcu": ["RCU list", "RCU job"],
    }
    for account in accounts("|".join(expected)):
        survey = dump.Survey(account.cache)
        for place in expected[account.name]:
            assert any(seen.startswith(place) for seen in survey.places.values()), (
                f"{account.cache} has nothing in a {place}"
            )
        # The lists alone must account for all that is not live.
        entries = sum(len(block.entries) for heap in survey.heaps for block in heap.blocks.values())
        equal(entries - len(survey.places), len(account.having(State.LIVE)), account.cache)
    assert all(account.cache.heaps()[0].object.layout.order for account in accounts("large"))


def addresses():
    for account in accounts("plain|constructed|guarded|rcu|guarded_rcu|class:104"):
        for state in set(account.fates.values()):
            item = account.having(state)[-1]
            for offset in (0, account.cache.size - 1):
                info = dump.identify(prog, item + offset)
                equal(info.cache.object.value_(), account.cache.object.value_())
                equal((info.object, info.state), (item, state), account.cache)
                equal(info.place is None, state is State.LIVE)
    for account in accounts("large"):
        block = account.cache.heaps()[0].block_at(account.items[0])
        equal(dump.identify(prog, block.objects[-1] + 1199).object, block.objects[-1])
        equal(dump.identify(prog, block.objects.stop).object, None)
        with patched(virt_to_page(prog, block.start).page_type.address_, 0xE0060000, 4):
            assert "destroyed cache" in dump.identify(prog, block.start).description
    for address in (0, 16, prog["modules"].address_, int(account.cache.object), 2**64 - 1):
        equal(dump.identify(prog, address), None, hex(address))


def history():
    def functions(stack):
        return [re.split("[.+]", symbolize(prog, address))[0] for address in stack]

    for account in accounts("guarded"):
        live = dump.identify(prog, account.having(State.LIVE)[0]).history
        equal((live.size, live.allocated_by), (48, f"witness_take [{account.module}]"))
        assert "do_one_initcall" in functions(live.allocation_stack)
        equal((live.freed_by, live.free_stack), (None, []))
        freed = dump.identify(prog, account.items[1]).history
        equal(functions([freed.freed_by]), ["witness_drop"])
        assert "do_one_initcall" in functions(freed.free_stack)
        in_red_zone = dump.identify(prog, account.items[3] - 1)
        equal(in_red_zone.object, account.items[3])
    for account in accounts("plain"):
        equal(dump.identify(prog, account.items[0]).history, None)


def slab_backed():
    for account in accounts("slab"):
        equal(account.cache.backing(), "slab")
        equal(dump.identify(prog, account.items[0]), None)
        slab = cast("struct slab *", virt_to_page(prog, account.items[0])).slab_cache
        pattern = f"{int(slab):#x}.*drgn.helpers.linux.slab"
        says(2, pattern, "objects", "slab", "--copy", COPIES[account.module])


def healthy():
    checked = 0
    for cache in dump.for_each_cache(prog):
        if not re.match("bad_|lost|in_", cache.name):
            findings = dump.check_cache(cache)
            if cache.name.startswith("busy"):
                findings = [finding for finding in findings if not finding.busy]
            equal(findings, [])
            checked += 1
    assert checked > 60, checked


def unfinished():
    for account in accounts("in_push|in_sort"):
        findings = dump.check_cache(account.cache)
        equal([(found.object, found.busy) for found in findings], [(account.items[0], True)])
    for account in accounts("in_spill"):
        equal(dump.check_cache(account.cache), [])
        survey = dump.Survey(account.cache)
        carried = [item for item in account.having(State.FREE) if item not in survey.places]
        equal(len(carried), survey.heaps[0].batch)


def damage():
    expected = {
        "bad_cpu_list": "list of CPU 0: .* damaged link",
        "bad_block_list": "list of block .* damaged link",
        "bad_rcu_list": "RCU list of CPU 0: .* damaged link",
        "bad_end": "ends the list after 2 objects",
        "bad_loop": "free twice",
        "lost": r"has lost \d+ objects",
    }
    for account in accounts("bad_.*|lost"):
        (finding,) = dump.check_cache(account.cache)
        equal((finding.copy, finding.cache), (COPIES[account.module], account.name))
        equal((finding.object or 0, finding.busy), (account.culprit, False), finding)
        assert re.search(expected[account.name], str(finding)), finding


def running():
    """As in a live kernel: damage counts, unless the cache has calls while it is read."""
    for account in accounts("bad_loop|lost"):
        (finding,) = check_running(account.cache)
        equal(finding.busy, False, finding)
        with mock.patch.object(account.cache, "activity", side_effect=[[1], [2]]):
            (finding,) = check_running(account.cache)
        equal(finding.busy, account.name == "bad_loop", finding)


def wild_pointers():
    """Spoil each word of a heap's structures in turn. The survey must end, and raise nothing."""
    account = accounts("reserved")[0]
    cache, heap = account.cache, account.cache.heaps()[0]
    reserve = cache.copy.pointer("struct sgipool_reserve", cache.object.reserve)
    page = virt_to_page(prog, account.items[0])
    noticed = 0
    for pointer in (heap.object, heap.nodes[0], reserve, page):
        for address in range(int(pointer), int(pointer) + sizeof(pointer[0]), 8):
            for value in (0, 0x7878787878787878, address):
                with patched(address, value):
                    survey = dump.Survey(cache)
                    next(survey.live_addresses(), None)
                    noticed += bool(survey.findings)
    assert noticed > 40, noticed
    link = cache.object.link
    with patched(link.next.address_, link.address_):
        says(2, "error: a list_head loops", "caches")


def commands():
    says(0, r"^hermit +guarded +48 +300 +\d+  guard +hermit$", "caches")
    output = says(1, r"^\d+ caches checked, 12 damaged$", "check")
    for account in accounts("bad_cpu_list"):
        assert f"{COPIES[account.module]} bad_cpu_list: " in output
        assert f"object {account.culprit:#x} has a damaged link" in output
    for account in accounts("guarded"):
        item = account.having(State.FREE)[-1]
        pattern = f"offset 8 of object {item:#x} .* in the quarantine\n(.*\n)+Freed by witness_drop"
        says(0, pattern, "address", hex(item + 8))
    says(0, "slab_object_info", "address", "0")
    says(0, '"hermit 297"', "objects", "reserved", "struct item", "--copy", "hermit")
    equal(len(says(0, "^0x", "objects", "reserved", "--copy", "sgipool").split()), 100)
    says(2, "Name one of: sgipool, hermit", "objects", "plain")
    says(2, "no cache is called", "objects", "nothing")
    says(2, "could not find", "objects", "plain", "struct no_such", "--copy", "hermit")


CHECKS = [caches, live_objects, under_load, places, addresses, history, slab_backed, healthy,
          unfinished, damage, running, commands, wild_pointers]

for check in CHECKS:
    if check.__name__ in sys.argv[2:] or not sys.argv[2:]:
        try:
            check()
            result = "ok"
        except Exception:
            result = traceback.format_exc()
        Path(sys.argv[1], check.__name__).write_text(result)
