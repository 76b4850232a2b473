"""The pieces that pages are made of. All their strings are plain text, which the page escapes."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass

MISSING = "–"


@dataclass(frozen=True)
class Picture:
    content: bytes
    media_type: str
    width: int
    height: int
    title: str = ""

    @property
    def uri(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Dot:
    """An estimate and its interval, in percent of an axis."""

    at: float
    low: float
    high: float
    style: str


@dataclass(frozen=True)
class Axis:
    """Labelled ticks and the level of chance, in percent of the axis."""

    ticks: Sequence[tuple[float, str]]
    chance: float


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""
    is_prose: bool = False
    shade: str = ""
    ink: str = ""
    bars: Sequence[tuple[float, str]] = ()
    dots: Sequence[Dot] | None = None


@dataclass(frozen=True)
class Row:
    label: str
    cells: Sequence[Cell]
    tag: str = ""
    is_strong: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table. `head` starts with the heading of the rows' labels; `axis` serves the dots."""

    head: Sequence[str]
    rows: Sequence[Row]
    style: str = ""
    axis: Axis | None = None


@dataclass(frozen=True)
class ColourBar:
    colours: Sequence[str]
    low: str
    high: str
    unit: str = ""


@dataclass(frozen=True)
class Tile:
    """One number, set large. `hint` shows when the pointer rests on it."""

    title: str
    text: str
    detail: str = ""
    hint: str = ""
    limits: str = ""


@dataclass(frozen=True)
class Panel:
    """One titled figure or table. `style` is "wide", "half" or "third" of the page, or "folded"."""

    title: str
    caption: str = ""
    pictures: Sequence[Picture] = ()
    sheet: Sheet | None = None
    legend: Sequence[tuple[str, str]] = ()
    colour_bar: ColourBar | None = None
    style: str = "wide"


def modality_name(modality: str) -> str:
    return "PET" if modality == "pet" else modality


def number(value: float) -> str:
    """Three significant digits, or a whole number in full.

    >>> [number(x) for x in (0.12345, 1523.4, 7, 2e-7, float("nan"))]
    ['0.123', '1,523', '7', '2e-07', '–']
    """
    if math.isnan(value):
        return MISSING
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def score(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:.2f}"


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
