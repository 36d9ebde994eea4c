"""Interleaved runs, and their rows in the format of bench/support/table.c."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

_HEADER = ("work", "ours", "peer", "ratio (least-most)", "target", "met", "the peer")
_LINE = "{:<40}  {:>15}  {:>15}  {:<22}  {:<7}  {:<3}  {}"
_SECONDS_FOR_POOLS_TO_SLEEP = 0.3


@dataclass
class Side:
    name: str
    run: Callable[[], float]
    figures: list[float] = field(default_factory=list)


def measure(sides: Sequence[Side], rounds: int, pause: bool) -> None:
    """Warm each side up, and then run all in turn, reversing their order every round."""
    for turn in range(-1, rounds):
        for side in sides if turn % 2 else reversed(sides):
            time.sleep(_SECONDS_FOR_POOLS_TO_SLEEP if pause else 0)
            figure = side.run()
            if turn >= 0:
                side.figures.append(figure)


class Table:
    def __init__(self, is_judged: bool) -> None:
        self._is_judged = is_judged
        print(_LINE.format(*_HEADER), flush=True)

    def row(self, work: str, unit: str, ours: Side, peer: Side, target: str = "-") -> None:
        """`target` is such as ">= 0.95", for the ratio of our figure to the peer's."""
        ratios = [a / b for a, b in zip(ours.figures, peer.figures)]
        ratio = statistics.median(ratios)
        verdict = "-"
        if self._is_judged and target != "-":
            sign, bound = target.split()
            is_met = ratio >= float(bound) if sign == ">=" else ratio <= float(bound)
            verdict = "yes" if is_met else "NO"
        medians = (statistics.median(side.figures) for side in (ours, peer))
        figures = (f"{median:.{3 if median < 10 else 1}f} {unit}" for median in medians)
        spread = f"{ratio:.3f} ({min(ratios):.3f}-{max(ratios):.3f})"
        print(_LINE.format(work, *figures, spread, target, verdict, peer.name), flush=True)

    def note(self, text: str) -> None:
        print(f"# {text}", flush=True)
