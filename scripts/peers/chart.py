"""Draws ratios as bars on a logarithmic axis, in SVG."""

from __future__ import annotations

import math
from html import escape

WIDTH, LABELS, TOP, LINE = 820, 270, 48, 20
FASTER, EVEN, SLOWER = "#1f77b4", "#8c8c8c", "#d95f02"


def draw(title: str, bars: list[tuple[str, float]]) -> str:
    """The longest bar comes first. Bars start at a ratio of one."""
    bars = sorted(bars, key=lambda bar: -bar[1])
    low = min(-1, math.floor(math.log2(bars[-1][1])))
    high = max(1, math.ceil(math.log2(bars[0][1])))
    bottom = TOP + LINE * len(bars)

    def x(ratio: float) -> float:
        return round(LABELS + (math.log2(ratio) - low) / (high - low) * (WIDTH - LABELS - 50), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{WIDTH / 2}" y="24" text-anchor="middle" font-size="15">{escape(title)}</text>',
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {TOP - 6}V{bottom}" stroke="{"#333" if tick == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick:g}×</text>')
    for index, (label, ratio) in enumerate(bars):
        y, (left, right) = TOP + LINE * index, sorted((x(1), x(ratio)))
        colour = FASTER if ratio > 1.05 else EVEN if ratio >= 0.95 else SLOWER
        parts.append(f'<text x="{LABELS - 8}" y="{y + 11}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<rect x="{left}" y="{y}" width="{max(right - left, 1):.1f}" height="14" fill="{colour}"/>')
        parts.append(f'<text x="{right + 5:.1f}" y="{y + 11}">{ratio:.{1 if ratio >= 2 else 2}f}</text>')
    return "\n".join([*parts, "</svg>\n"])
