#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""docs.py TITLE=HEADER...: print the headers' kernel-doc comments as Markdown.

The kernel's own tool checks the comments, but writes no Markdown.
"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

INTRODUCTION = """\
<!-- Written by "make docs" from the kernel-doc comments. Edit those, not this. -->
# API reference

The [guide](guide.md) shows these calls in use. Names that start with `__sgipool` are internal.
Unless an entry says more, `gfp` is as for `kmalloc()`, `pool` is a declared pool's name, `T` is
that pool's type, `instance` is an instance's address, `field` names a `struct rcu_head` in the
object, `size` is in bytes, and `name` and `args` are as for `sgipool_cache_create()`.
"""

# kernel-doc wants every parameter described. These descriptions add nothing to the
# parameter's name and the introduction, so the page leaves them out.
OBVIOUS = {
    "@T: The type.",
    "@T: The type that was declared.",
    "@args: More properties, or %NULL.",
    "@args: The cache's properties, or %NULL.",
    "@cache: The cache.",
    "@dev: The device.",
    "@field: The name of a &struct rcu_head in it.",
    "@gfp: As for kmalloc().",
    "@instance: The instance.",
    "@name: As for sgipool_cache_create().",
    "@obj: The object.",
    "@pool: The name that was declared.",
    "@pool: The pool.",
    "@size: Bytes in an object.",
    "@size: Bytes wanted.",
    "@test: The running test.",
}

COMMENT = re.compile(r"^/\*\*\n(.*?)^ \*/\n", re.M | re.S)
DECLARATION = re.compile(r"#define \w+(\(.*?\))?|struct \w+ \{.*?\n\};|.*?\)(?=\s*[;{])", re.S)
QUALIFIERS = re.compile(r"\b(static|inline|__always_inline|__must_check)\s+")
MARKUP = re.compile(r"``(.+?)``|[@%](\w+\b)|&(struct \w+)|([\w*]+\(\)|\b\w+_\w+\b|-E[A-Z0-9]+\b)")
SECTION = re.compile(r"^(?=@[\w.]+:|Context:|Return:)|\n\n", re.M)


def as_code(markup: re.Match[str]) -> str:
    return f"`{next(filter(None, markup.groups()))}`"


def prose(text: str) -> str:
    """One line of Markdown, with kernel-doc's references and C names as code."""
    words = " ".join(text.split())
    pieces = re.split(r'("[^"]*")', words) if "``" not in words else [words]
    return "".join(
        piece if piece.startswith('"') else MARKUP.sub(as_code, piece) for piece in pieces
    )


def signature(code: str) -> str:
    match = DECLARATION.match(code)
    if not match:
        sys.exit(f"error: a kernel-doc comment has no declaration after it: {code[:60]!r}")
    declaration = QUALIFIERS.sub("", match[0])
    if declaration.endswith("};"):
        return declaration
    return " ".join(declaration.removeprefix("#define ").split()).replace("* ", "*")


def entry(comment: str, code: str) -> Iterator[str]:
    """The blocks of Markdown for one comment and the code after it."""
    title, *sections = filter(str.strip, SECTION.split(re.sub(r"(?m)^ \* ?", "", comment)))
    if title.startswith("DOC:"):
        yield f"### {title.removeprefix('DOC:').strip()}"
    else:
        name, summary = title.split(" - ", 1)
        summary = prose(summary)
        yield f"### {name.removesuffix('()')}"
        yield textwrap.indent(signature(code), "    ")
        yield f"{summary[0].upper()}{summary[1:]}."

    parameters = [section.strip() for section in sections if re.match(r"@\S+:", section)]
    if shown := [each[1:].split(":", 1) for each in parameters if each not in OBVIOUS]:
        yield "\n".join(f"- `{name}`: {prose(text)}" for name, text in shown)
    for section in sections[len(parameters):]:
        yield re.sub(r"^(Context|Return):", r"**\1:**", prose(section))


def chapter(title: str, header: str) -> Iterator[str]:
    source = Path(header).read_text(encoding="utf-8")
    yield f"## {title}"
    yield f"From [`{header}`](../{header})."
    for comment in COMMENT.finditer(source):
        yield from entry(comment[1], source[comment.end():])


if __name__ == "__main__":
    if sys.argv[1:] == ["--help"]:
        print(__doc__.strip())
        sys.exit()
    print(INTRODUCTION)
    print("\n\n".join(block for word in sys.argv[1:] for block in chapter(*word.split("="))))
