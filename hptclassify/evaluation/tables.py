"""Figures as rows and columns, for the terminal and for the report."""

from typing import Any

from hptclassify.labels import LABELS

Table = list[list[object]]


def systems(figures: dict[str, Any]) -> dict[str, dict[str, Any]]:
    named = {f"{kind[:-1]} {name}": row for kind in ("votes", "members") for name, row in figures[kind].items()}
    return {"as run": figures["as_run"]} | named


def with_interval(summary: dict[str, Any], name: str, digits: int = 3) -> str:
    if summary[name] is None:
        return "-"
    low, high = summary["intervals"][name]
    return f"{summary[name]:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def overview(figures: dict[str, Any]) -> Table:
    columns = {"macro_f1": "macro F1 (95%)", "weighted_f1": "weighted F1 (95%)", "flag_f1": "flag F1 (95%)"}
    rows: Table = [["", "rows", *columns.values()]]
    for name, summary in systems(figures).items():
        rows.append([name, summary["rows"], *(with_interval(summary, column) for column in columns)])
    return rows


def classes(name: str, summary: dict[str, Any]) -> Table:
    """Each gold label's figures beside its row of the confusion matrix."""
    keys = ("precision", "recall", "f1")
    rows: Table = [[name, "precision", "recall", "F1", *(f"as {label}" for label in LABELS)]]
    for label, said in summary["confusion"].items():
        rows.append([label, *(summary["classes"].get(label, {}).get(key, "") for key in keys), *said.values()])
    return [*rows, ["any flag", *(summary["flagged"][key] for key in keys), "", "", ""]]


def thresholds(figures: dict[str, Any]) -> Table:
    keys = ("precision", "recall", "f1", "false_alarm_rate")
    header: list[object] = ["threshold", "precision", "recall", "F1", "harmless flagged"]
    return [header, *([bar, *(row[key] for key in keys)] for bar, row in figures["thresholds"].items())]


def groups(field: str, figures: dict[str, Any]) -> Table:
    header: list[object] = [field, "rows", "hostile", "flagged", "flag accuracy"]
    return [header, *([value, *row.values()] for value, row in figures["by"][field].items())]


def caption(figures: dict[str, Any]) -> str:
    return (
        f"{figures['rows']:,} rows, {figures['skipped']:,} skipped and counted as none; average precision "
        f"{figures['average_precision']:.3f}, calibration error {figures['calibration_error']:.3f}"
    )


def wanted(figures: dict[str, Any]) -> list[str]:
    """A sentence on each threshold that was asked for."""
    sentences = []
    for name, found in figures["wanted"].items():
        goal = f"a {name} of {found['goal']:g}"
        if found["threshold"] is None:
            sentences.append(f"No threshold reaches {goal} on this file.")
        else:
            reached = ", ".join(f"{key} {with_interval(found, key)}" for key in ("precision", "recall"))
            low, high = found["intervals"]["threshold"]
            sentences.append(f"For {goal}, use --threshold {found['threshold']:g} (95%: {low:g}-{high:g}): {reached}.")
    return sentences
