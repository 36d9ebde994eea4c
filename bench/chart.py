"""Draw the dense rows of the table that run.sh prints: chart.py <TABLE >CHART.svg"""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

ROW = re.compile(
    r"^(?P<work>.+) n=(?P<n>1000|8000)(?P<where>, own tiles|, 2 ranks)? {2,}(\S+ GFlop/s +){2}"
    r"(?P<median>\S+) \((?P<least>[\d.]+)-(?P<most>[\d.]+)\) +"
    r">= (?P<target>\S+) +\S+ +(?!Sluice)\S"
)
NAMES = {"cholesky": "Cholesky", "lu": "LU", "qr": "QR", "gemm": "GEMM"}

# Pixels, and the ratios at the edges of the plot.
WIDTH, LEFT, RIGHT, TOP, LINE = 760, 290, 700, 84, 20
LEAST, MOST = 0.6, 1.8
# These stay apart for the colour-blind.
MET, MISSED = "#0072b2", "#d55e00"


class Row(NamedTuple):
    label: str
    median: float
    least: float
    most: float
    target: float


def read_rows(table: str) -> Iterator[Row]:
    for match in filter(None, map(ROW.match, table.splitlines())):
        work = " ".join(NAMES.get(word, word) for word in match["work"].split())
        where = " on 2 ranks" if match["where"] == ", 2 ranks" else ""
        figures = (float(match[name]) for name in Row._fields[1:])
        yield Row(f"{work}{where}, n = {match['n']}", *figures)


def x_of(ratio: float) -> str:
    share = (min(max(ratio, LEAST), MOST) - LEAST) / (MOST - LEAST)
    return f"{LEFT + share * (RIGHT - LEFT):.1f}"


def draw_row(row: Row, y: int) -> str:
    colour = MET if row.median >= row.target else MISSED
    return (
        f"<text x='{LEFT - 12}' y='{y + 4}' text-anchor='end'>{row.label}</text>"
        f"<path d='M{x_of(row.least)} {y}H{x_of(row.most)}' stroke='{colour}' opacity='.5'/>"
        f"<path d='M{x_of(row.target)} {y - 7}v14' stroke='#222' stroke-width='2'/>"
        f"<circle cx='{x_of(row.median)}' cy='{y}' r='4.5' fill='{colour}'/>"
        f"<text x='{RIGHT + 12}' y='{y + 4}' fill='{colour}'>{row.median:.2f}</text>"
    )


def draw(rows: list[Row]) -> Iterator[str]:
    bottom = TOP + LINE * len(rows)
    yield (
        f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {bottom + 30}' "
        f"width='{WIDTH}' font-family='sans-serif' font-size='13' fill='#222'>"
        "<rect width='100%' height='100%' fill='white'/>"
        "<text x='20' y='28' font-size='16' font-weight='bold'>"
        "Sluice's rate over the fastest peer's, in double</text>"
        "<text x='20' y='50' font-size='12' fill='#555'>A dot is the median, and blue if it "
        "reaches the black target. A line is the range of the pairs, cut at the edges.</text>"
    )
    for tenths in range(round(10 * LEAST), round(10 * MOST) + 1, 2):
        x, colour = x_of(tenths / 10), "#888" if tenths == 10 else "#ddd"
        yield (
            f"<path d='M{x} {TOP - 14}V{bottom - 6}' stroke='{colour}'/>"
            f"<text x='{x}' y='{bottom + 12}' text-anchor='middle'>{tenths / 10:g}</text>"
        )
    for index, row in enumerate(rows):
        yield draw_row(row, TOP + LINE * index)
    yield "</svg>"


if __name__ == "__main__":
    found = list(read_rows(sys.stdin.read()))
    if not found:
        sys.exit("chart.py: the table has no dense rows at n = 1000 or 8000")
    print(*draw(found), sep="\n")
