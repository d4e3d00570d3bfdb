"""The geometry of a bar chart by day. includes/chart.html draws it as SVG."""

import math
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils.formats import number_format

# Inside the viewBox of the template.
WIDTH = 480
LEFT, TOP, BOTTOM = 48, 10, 146
MAX_DAY_LABELS = 7


@dataclass(frozen=True)
class Bar:
    day: date
    value: str
    x: float
    y: float
    width: float
    height: float
    middle: float
    labelled: bool


@dataclass(frozen=True)
class Chart:
    title: Any
    kind: str
    bars: list[Bar]
    ticks: list[tuple[float, str]]


def bar_chart(title: Any, kind: str, points: list[tuple[date, float]]) -> Chart:
    ceiling = round_ceiling(max(value for _day, value in points))
    slot = (WIDTH - LEFT) / len(points)
    every = math.ceil(len(points) / MAX_DAY_LABELS)
    bars = []
    for index, (day, value) in enumerate(points):
        # One failure beside a thousand must still show.
        height = max((BOTTOM - TOP) * value / ceiling, 1.5) if value else 0
        left = LEFT + slot * index
        bars.append(
            Bar(
                day=day,
                value=number_format(round(value, 1), force_grouping=True),
                x=round(left + slot * 0.15, 1),
                y=round(BOTTOM - height, 1),
                width=round(slot * 0.7, 1),
                height=round(height, 1),
                middle=round(left + slot / 2, 1),
                labelled=index % every == every // 2,
            )
        )
    ticks = [(BOTTOM - (BOTTOM - TOP) * part, _short(ceiling * part)) for part in (0, 0.5, 1)]
    return Chart(title, kind, bars, ticks)


def round_ceiling(highest: float) -> int:
    """The top of the axis: a round number whose half is a whole one."""
    power = 10 ** math.floor(math.log10(max(highest, 1)))
    return next(step * power for step in (2, 4, 6, 8, 10, 20) if step * power >= highest)


def _short(value: float) -> str:
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k"), (1, "")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return "0"
