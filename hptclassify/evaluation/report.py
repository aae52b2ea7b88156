"""One self-contained HTML page of figures, plots and errors."""

import base64
import io
from html import escape
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hptclassify.evaluation import metrics, tables
from hptclassify.evaluation.scoring import Scored
from hptclassify.labels import GOLD_LABELS, NONE

_ERRORS = 15  # of each kind
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>hptclassify evaluation</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #1c1c1c }
h2 { margin-top: 3rem; border-bottom: 2px solid #1c1c1c; overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: right; vertical-align: top }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere }
img { max-width: 100% }
summary { cursor: pointer; font-weight: 600; margin: .6rem 0 }
</style>
"""


def _table(rows: tables.Table) -> str:
    def row(cells: list[object], tag: str) -> str:
        texts = (
            f"{cell:.3f}" if isinstance(cell, float) else "-" if cell is None else escape(str(cell)) for cell in cells
        )
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>\n"

    return f"<table>{row(rows[0], 'th')}{''.join(row(cells, 'td') for cells in rows[1:])}</table>"


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>{body}</details>"


def _plots(hostile: np.ndarray, scores: np.ndarray) -> str:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    curve, calibration = figure.subplots(1, 2)
    precision, recall = metrics.precision_recall(hostile, scores)
    curve.step(recall, precision, where="pre")
    curve.set(title="Precision and recall, by score", xlabel="recall", ylabel="precision")
    counts, said, seen = metrics.reliability(hostile, scores)
    calibration.plot([0, 1], [0, 1], color="grey", linestyle=":")
    calibration.plot(said, seen, marker="o")
    for count, x, y in zip(counts, said, seen, strict=True):
        calibration.annotate(f"{count:,}", (x, y), xytext=(4, 6), textcoords="offset points", fontsize=8)
    calibration.set(title="Calibration, with comments per point", xlabel="mean score", ylabel="share hostile")
    for axes in (curve, calibration):
        axes.set(xlim=(-0.02, 1.05), ylim=(-0.02, 1.08))
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    source = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="Precision-recall and calibration plots" src="data:image/png;base64,{source}">'


def _errors(scored: Scored, missed: bool) -> str:
    gold, scores = scored.gold, scored.scores
    wrong = np.flatnonzero(((gold != NONE) == missed) & ((scored.predicted == NONE) == missed))
    surest = sorted(wrong.tolist(), key=scores.__getitem__, reverse=not missed)[:_ERRORS]
    rows: tables.Table = [["comment", "gold", "label", "score"]]
    for index in surest:
        verdict = scored.verdicts[index]
        rows.append(
            [
                scored.examples[index].text[:1000],
                GOLD_LABELS[gold[index]],
                verdict.label or verdict.skipped,
                scores[index],
            ]
        )
    kind = "missed hate" if missed else "false alarms"
    return _folded(f"Most confident {kind}: {len(surest)} of {len(wrong):,}", _table(rows)) if surest else ""


def _section(name: str, scored: Scored, figures: dict[str, Any]) -> str:
    as_run, *others = (_table(tables.classes(*system)) for system in tables.systems(figures).items())
    parts = [
        f"<h2>{escape(name)}</h2><p>{tables.caption(figures)}.</p>",
        _table(tables.overview(figures)),
        f"<h3>Confusion matrix</h3>{as_run}",
        _folded("Each vote and member", "".join(others)),
        f"<h3>Scores</h3>{_plots(scored.gold != NONE, scored.scores)}{_table(tables.thresholds(figures))}",
        *(f"<p>{sentence}</p>" for sentence in tables.wanted(figures)),
        *(f"<h3>By {escape(field)}</h3>{_table(tables.groups(field, figures))}" for field in figures["by"]),
        f"<h3>Errors</h3>{_errors(scored, True)}{_errors(scored, False)}",
    ]
    return "\n".join(parts)


def page(model: str, results: dict[str, Scored], figures: dict[str, Any]) -> bytes:
    intro = (
        f"<h1>hptclassify: {escape(model)}</h1><p>“As run” follows the command's options. Votes and members are scored "
        "without the screen. The folded lists of errors quote comments, which may be hateful or name people.</p>"
    )
    sections = "\n".join(_section(name, scored, figures[name]) for name, scored in results.items())
    return f"{_HEAD}{intro}\n{sections}\n</html>\n".encode(errors="replace")
