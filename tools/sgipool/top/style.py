# SPDX-License-Identifier: GPL-2.0
"""Styled text, and how numbers and names are written."""

import locale
import os
import sys
from enum import IntEnum
from typing import NamedTuple, Optional

from .views import Kind


class Style(IntEnum):
    """The values are the terminal's SGR codes."""

    BOLD = 1
    DIM = 2
    UNDERLINE = 4
    REVERSE = 7
    RED = 31
    GREEN = 32
    YELLOW = 33
    CYAN = 36


class Span(NamedTuple):
    text: str
    styles: tuple[Style, ...] = ()


Line = list[Span]


def is_utf8() -> bool:
    # At its start, Python turns the C locale into this one. The terminal has not changed.
    if sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8":
        return False
    return locale.nl_langinfo(locale.CODESET) == "UTF-8"


SOLID, HOLLOW, UP, DOWN = ("■", "·", "▲", "▼") if is_utf8() else ("#", ".", "^", "v")


def colour(wanted: Style, *otherwise: Style) -> tuple[Style, ...]:
    return otherwise if os.environ.get("NO_COLOR") else (wanted,)


def plain(line: Line) -> str:
    return "".join(span.text for span in line).rstrip()


def with_escapes(line: Line) -> str:
    return "".join(f"\033[{';'.join(str(style.value) for style in styles)}m{text}\033[m"
                   if styles else text for text, styles in line)


def scale(value: float, base: int, units: str) -> str:
    unit = ""
    for larger in units:
        if value < 999.5:
            break
        value, unit = value / base, larger
    if unit and value < 99.95:
        return f"{value:.1f}{unit}"
    return f"{value:.0f}{unit}"


def show(value: Optional[float], kind: Kind = Kind.COUNT) -> str:
    if value is None:
        return "-"
    if kind == Kind.SWITCH:
        return "on" if value else "off"
    if kind in (Kind.COUNT, Kind.ALARM):
        return f"{value:.0f}" if value < 99999.5 else scale(value, 1000, "kMGTPE")
    size = scale(abs(value), 1024, "KMGTPE")
    if value < 0:
        return "-" + size
    if value > 0 and kind == Kind.SIGNED:
        return "+" + size
    return size


def shorten(text: str, room: int) -> str:
    """Cut out the middle, since names often differ only in a number at the end."""
    if len(text) <= room:
        return text
    tail = (room - 1) // 3
    return text[:room - tail - 1] + "~" + text[len(text) - tail:]


def steps(share: float, most: int) -> int:
    """Only an empty cache reads 0%, and only a full one 100%."""
    if share <= 0:
        return 0
    if share >= 1:
        return most
    return max(1, min(most - 1, int(share * most + 0.5)))


def bar(share: Optional[float], room: int) -> Line:
    if share is None:
        return [Span("   -".ljust(room))]
    length = room - len("100% ")
    solid = steps(share, length)
    return [Span(f"{steps(share, 100):3}% "),
            Span(SOLID * solid, colour(Style.YELLOW if share < 0.5 else Style.GREEN)),
            Span(HOLLOW * (length - solid), (Style.DIM,))]


def phrases(parts: list[str], width: int) -> Line:
    """As many of the parts as fit on a line. The first word of each is bold."""
    line: Line = []
    for part in parts:
        word, space, rest = part.partition(" ")
        longer = line + [Span("   " if line else ""), Span(word, (Style.BOLD,)), Span(space + rest)]
        if len(plain(longer)) > width:
            break
        line = longer
    return line
