#!/usr/bin/env python3
"""Usage: chart.py PROCESSOR < race-output > chart.svg

Draws the race's `sign 2048` table as signatures a second.
"""

import re
import sys
from html import escape

LABELS = {
    "modlane batch, auto": "modlane, batch",
    "modlane single, auto": "modlane, one at a time",
    **{peer: peer for peer in ["aws-lc-rs", "OpenSSL", "ring", "graviola", "rsa"]},
}
# Rows that only some builds of the race have.
OPTIONAL = {"crypto_mb": "crypto_mb, no blinding"}
WIDTH, LEFT, TOP, ROW, LONGEST_BAR = 710, 210, 62, 26, 430


def rates(output: str) -> list[tuple[float, str]]:
    tables = [table for table in output.strip().split("\n\n") if table.startswith("sign 2048:")]
    times = dict(re.findall(r"^  (\S.*?)  +([\d.]+)  ", "".join(tables), re.MULTILINE))
    if missing := [name for name in LABELS if name not in times]:
        sys.exit(f"the input has no `sign 2048` row for: {'; '.join(missing)}")
    labels = (LABELS | OPTIONAL).items()
    return sorted(((1e6 / float(times[name]), label) for name, label in labels if name in times), reverse=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    bars = rates(sys.stdin.read())
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{TOP + ROW * len(bars) + 10}"'
        ' font-family="sans-serif" font-size="14" fill="#1f2328">\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n'
        '<text x="12" y="24" font-size="16" font-weight="bold">RSA-2048 signatures a second, one core</text>\n'
        f'<text x="12" y="44" fill="#59636e">{escape(sys.argv[1])}</text>'
    )
    for row, (rate, label) in enumerate(bars):
        y, length = TOP + ROW * row, round(LONGEST_BAR * rate / bars[0][0])
        colour = "#0969da" if label.startswith("modlane") else "#afb8c1"
        print(
            f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{label}</text>'
            f'<rect x="{LEFT}" y="{y}" width="{length}" height="19" fill="{colour}"/>'
            f'<text x="{LEFT + length + 6}" y="{y + 14}">{round(rate, -1):,.0f}</text>'
        )
    print("</svg>")


if __name__ == "__main__":
    main()
