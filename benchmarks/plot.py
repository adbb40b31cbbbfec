"""Draws the figures that `peer` wrote as an SVG: CPU for a reply, and delay under load."""

import json
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks.driver import HEADLINE
from benchmarks.options import output_file, parser_for

WIDTH, LABELS, BARS, ROW = 720, 230, 400, 24

Bar = tuple[str, float, str]


def main(argv: list[str]) -> None:
    parser = parser_for("plot", __doc__)
    parser.add_argument("figures", type=Path, metavar="JSON")
    parser.add_argument("picture", type=output_file, metavar="SVG")
    args = parser.parse_args(argv)
    rows = json.loads(args.figures.read_text())["summary"]

    cpu = [
        (r["product"], r["cpu_ms"], f"{r['cpu_ms']:.0f} ms") for r in rows if r["people"] == HEADLINE.people
    ]
    panels = {f"Server CPU for a searched reply, {HEADLINE.people} people": cpu}
    for people in sorted({row["people"] for row in rows} - {HEADLINE.people}):
        delays = [
            (r["product"], r["total_p95"], f"{r['total_p95']:.2f} s") for r in rows if r["people"] == people
        ]
        panels[f"Time over the ideal, p95, {people} people"] = delays
    args.picture.write_text(_svg(panels))


def _svg(panels: dict[str, list[Bar]]) -> str:
    """Each panel has its own scale, from zero."""
    shapes, y = [], 8
    for title, bars in panels.items():
        y += ROW
        shapes.append(f'<text x="16" y="{y}" font-weight="600">{escape(title)}</text>')
        for product, value, words in bars:
            y += ROW
            length = max(BARS * value / max(bar[1] for bar in bars), 1)
            colour = "#0f766e" if product == "Citewell" else "#9aa5a2"
            shapes += [
                f'<text x="16" y="{y}">{escape(product)}</text>',
                f'<rect x="{LABELS}" y="{y - 13}" width="{length:.1f}" height="16" fill="{colour}"/>',
                f'<text x="{LABELS + length + 8:.1f}" y="{y}">{words}</text>',
            ]
        y += ROW // 2
    frame = f'width="{WIDTH}" height="{y + 8}" font-family="sans-serif" font-size="14" fill="#1b2221"'
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *shapes, "</svg>\n"])
