# SPDX-License-Identifier: GPL-2.0
"""The parts of sgipool-advise that need no kernel."""

import gzip
import lzma
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from sgipool.advise import Error, count, follow, gain, lines, safety, tracefs
from sgipool.advise.count import Kind
from sgipool.advise.follow import Fates
from sgipool.advise.module import MACHINES, RETURN_OFFSET, Module, read_file

KALLSYMS = """\
0000000000000100 T mempool_alloc_noprof
0000000000000180 T mempool_free
0000000000001000 t make\t[mine]
0000000000001100 t last\t[mine]
0000000000001200 t theirs\t[other]
"""
SITE = 0x1010
SOURCE = """
void kfree(void *), kfree_link(void *), *__kmalloc_noprof(long), user_destroy(void *);
void (*destroy)(void *) = user_destroy;
void make(void) { kfree_link(__kmalloc_noprof(8)); kfree(0); }
"""
TAIL_CALL = "void *callback(void) { return __kmalloc_noprof(8); }"


def module(*imports):
    made = Module("mine", KALLSYMS)
    made.imports = set(imports)
    return made


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "mine.ko")

    def build(self, target="x86_64", source=SOURCE):
        subprocess.run(["clang", f"--target={target}-linux-gnu", "-O2", "-g", "-fno-pic", "-c",
                        "-xc", "-", "-o", self.file], input=source, text=True, check=True)
        return self.file.read_bytes()

    def test_probes_land_on_the_calls(self):
        branches = {"x86_64": lambda code: code[0] in (0xe8, 0xe9),
                    "aarch64": lambda code: code[3] & 0x7c == 0x14,
                    "powerpc64le": lambda code: code[3] >> 2 == 18,
                    "powerpc64": lambda code: code[0] >> 2 == 18}
        for target, is_branch in branches.items():
            with self.subTest(target):
                self.build(target)
                elf, mine = read_file(self.file), module()
                mine.learn(elf, {".text": 0})
                self.assertEqual(list(mine.callees.values()), ["__kmalloc", "kfree_link", "kfree"])
                self.assertIn("user_destroy", mine.pointers & mine.imports)
                self.assertNotIn("kfree", mine.pointers)
                for site in mine.callees:
                    probe = site - RETURN_OFFSET - MACHINES[elf.machine].opcode_bytes
                    self.assertTrue(is_branch(elf.contents(".text")[probe:]))

    def test_a_tail_call_to_an_allocator_is_a_doubt(self):
        for target in "x86_64", "aarch64":
            for source, answer in (SOURCE, "safe"), (SOURCE + TAIL_CALL, "unknown"):
                with self.subTest(target):
                    self.build(target, source)
                    mine = module()
                    mine.learn(read_file(self.file), {".text": 0x1001})
                    mine.imports = set()
                    site = min(mine.callees)
                    fates = Fates(Counter({site: 5}), Counter({site: 5}), Counter())
                    counts = Counter({Kind(site, 64, False): 5})
                    self.assertEqual(safety.judge("KMALLOC", mine, counts, fates).answer, answer)

    def test_compressed(self):
        image = self.build()
        for suffix, compress in (".xz", lzma.compress), (".gz", gzip.compress):
            self.file.with_suffix(suffix).write_bytes(compress(image))
            self.assertEqual(read_file(self.file.with_suffix(suffix)).image, image)

    def test_bad_files(self):
        self.assertRaisesRegex(Error, "No such file", read_file, self.file)
        for image, reason in ((self.build()[:1000], "damaged"), (b"text", "not a kernel module"),
                              (self.build("i386"), "64-bit"), (self.build("s390x"), "not for")):
            self.file.write_bytes(image)
            self.assertRaisesRegex(Error, reason, read_file, self.file)

    def test_the_last_function_takes_no_probe(self):
        self.assertTrue(module().may_probe(0x1100))
        self.assertFalse(module().may_probe(0x1105))

    def test_the_line_is_the_modules_own(self):
        self.assertEqual(lines.own_line(["/src/include/linux/slab.h:878", "??:0",
                                         "/src/a.c:7 (discriminator 2)", "/src/a.c:9"]), "a.c:7")


class Histograms(unittest.TestCase):
    TEXT = """\
# trigger info: hist:keys=call_site,bytes_alloc:vals=hitcount:size=128 [active]
{ call_site:       4112, bytes_alloc:         64 } hitcount:          7
Totals:
    Dropped: 3
# trigger info: hist:keys=common_stacktrace,bytes_alloc:vals=hitcount:size=128 [active]
{ common_stacktrace:
         kmem_cache_alloc_noprof+0x1/0x20
         mempool_alloc_noprof+0x2/0x80
         make+0x10/0x100 [mine]
, bytes_alloc:        328} hitcount:         15
{ common_stacktrace:
         mempool_alloc_noprof+0x2/0x80
         bio_alloc_bioset+0x3/0x90
         make+0x20/0x100 [mine]
, bytes_alloc:        192} hitcount:          2
Totals:
    Dropped: 0
"""

    def test_fields_and_drops(self):
        entries, dropped = tracefs.parse_histogram(self.TEXT, "call_site")
        self.assertEqual([entry.fields for entry in entries],
                         [{"call_site": SITE, "bytes_alloc": 64, "hitcount": 7}])
        self.assertEqual(dropped, 3)

    def test_only_its_own_mempool_calls_count(self):
        entries = tracefs.parse_histogram(self.TEXT, "stacktrace").entries
        self.assertEqual([count.mempool_site(module(), entry) for entry in entries], [SITE, None])

    def test_the_freer_is_the_caller_of_the_wrappers(self):
        stack = ["action_trace+0x1/0x2", "kfree+0x1/0x2", "kfree_sensitive+0x1/0x2", "gc+0x1/0x2"]
        self.assertEqual(follow.freer(stack), "gc+0x1/0x2")

    def test_ranges(self):
        self.assertEqual((module().start, module().end), (0x1000, 0x1200))
        self.assertEqual(module().kernel_functions("mempool_alloc_noprof"),
                         [("mempool_alloc_noprof", 0x100, 0x180)])


class Gain(unittest.TestCase):
    @staticmethod
    def saving(clears=True, **fields):
        kind = Kind(SITE, 64, True)._replace(**fields)
        return gain.saving(module(), Counter({kind: 10}), clears)

    def test_prices(self):
        for fields, workload in (({}, "header-256"), ({"size": 1024}, "header-large"),
                                 ({"size": 8192}, "header-above-4096"),
                                 ({"special": True}, "header-charged")):
            slub, sgipool = gain.read_costs(True)[workload, "kmem_cache"]
            self.assertEqual(self.saving(**fields), 10 * (slub - sgipool))
        self.assertLess(self.saving(cache=False), self.saving())
        self.assertNotEqual(self.saving(clears=False), self.saving())
        self.assertEqual(self.saving(clears=False, zeroed=True), self.saving())

    def test_worth(self):
        for saved, seconds, answer in ((9e5, 0.01, "not worth it"), (5e6, 10, "not worth it"),
                                       (5e6, 1, "a small gain"), (5e6, 0.1, "worth moving")):
            self.assertEqual(gain.worth(saved, seconds), answer)


class Safety(unittest.TestCase):
    @staticmethod
    def answer(*imports, switch="KMALLOC", born=5, freed=5, taken=0, **more):
        fates = Fates(Counter({SITE: born}), Counter({SITE: freed}),
                      +Counter({(SITE, "thief"): taken}), **more)
        counts = Counter({Kind(SITE, 64, False): 5})
        return safety.judge(switch, module(*imports), counts, fates).answer

    def test_safe_needs_every_object_freed(self):
        self.assertEqual(self.answer("kfree", "mempool_free"), "safe")
        self.assertEqual(self.answer(freed=4), "unknown")
        self.assertEqual(self.answer(born=4, freed=4), "unknown")
        self.assertEqual(self.answer(losses=["dropped"]), "unknown")
        self.assertEqual(self.answer(switch="ALL_CACHES"), "unknown")

    def test_a_free_by_other_code(self):
        self.assertEqual(self.answer(freed=4, taken=1), "unsafe")
        self.assertEqual(self.answer(freed=4, taken=1, doubtful=True), "unknown")
        self.assertEqual(self.answer(freed=4, taken=1, switch="ALL_CACHES"), "unknown")

    def test_imports_that_give_memory_away(self):
        for name in "kfree_link", "user_destroy", "napi_build_skb", "dma_map_page_attrs":
            self.assertEqual(self.answer(name), "unknown", name)


if __name__ == "__main__":
    unittest.main()
