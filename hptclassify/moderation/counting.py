"""Counts and rates in labelled output."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from hptclassify.errors import DataError, UsageError
from hptclassify.labels import LABELS, NONE
from hptclassify.moderation.results import Result
from hptclassify.records.fields import flattened, values_at
from hptclassify.records.labelled import Example

Period = Literal["hour", "day"]
Figures = dict[str, Any]

MISSING = "(none)"
_Z = 1.96  # for 95%
_DRAWS = 20_000
_PERIODS = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d"}
_LATEST_SECONDS = 1e11  # since 1970. A larger number counts thousandths, or millionths, of a second.


def wilson(hits: int, count: int) -> tuple[float, float]:
    """The 95% interval of a rate (Wilson 1927)."""
    centre, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (count - hits) / max(count, 1) + _Z**2 / 4)
    return max((centre - spread) / (count + _Z**2), 0), min((centre + spread) / (count + _Z**2), 1)


def _moment(value: Any) -> datetime:
    """A Unix time, an ISO 8601 one, or one as X's older API and email write it."""
    text = str(value).strip()
    if text.replace(".", "", 1).isdecimal() and len(text) > len("YYYYMMDD"):
        seconds = float(text)
        while seconds > _LATEST_SECONDS:
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return parsedate_to_datetime(text)


def _period(value: Any, field: str, per: Period) -> str:
    try:
        moment = _moment(value)
    except (ValueError, OverflowError):
        raise DataError(
            f"{field} holds {value!r}, which is not a Unix time or an ISO date such as 2024-03-01T09:30"
        ) from None
    return (moment.astimezone(UTC) if moment.tzinfo else moment).strftime(_PERIODS[per])


def _outcome(result: Result) -> str:
    return result.label or ("broken" if "error" in result.hpt else "unread")


def _figures(counts: Counter[str]) -> Figures:
    judged = sum(counts[label] for label in LABELS)
    flagged = judged - counts[LABELS[NONE]]
    return {
        "records": counts.total(),
        **{name: counts[name] for name in (*LABELS, "unread", "broken")},
        "flagged": flagged,
        "flag_rate": flagged / judged if judged else None,
        "interval": wilson(flagged, judged) if judged else None,
    }


def count(results: Iterable[Result], field: str | None = None, per: Period | None = None) -> Figures:
    """Groups come worst first, by the low end of their interval, so that one flag in one comment does not lead."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    keys: list[str] = []
    for result in results:
        value = next(values_at(result.record | {"hpt": result.hpt}, field), None) if field else None
        group = MISSING if value in (None, "") else _period(value, field, per) if field and per else str(value)
        groups[group][_outcome(result)] += 1
        keys = keys or [path for path, _ in flattened(result.record)]
    figures = _figures(sum(groups.values(), Counter()))
    if not field:
        return figures
    if list(groups) == [MISSING]:
        raise UsageError(f"no record has the field {field}; --by takes one of {', '.join(keys)}")
    listed = [{"group": group, **_figures(counts)} for group, counts in groups.items()]
    return figures | {
        "groups": sorted(listed, key=lambda row: (-(row["interval"] or [0])[0] * bool(row["flagged"]), row["group"]))
    }


def _model_label(example: Example) -> Any:
    hpt = example.fields.get("hpt")
    if not isinstance(hpt, dict) and "hpt.label" not in example.fields:
        raise DataError(
            "the checked comments lack the model's labels. Run hptclassify on that file, and give its output"
        )
    return hpt.get("label") if isinstance(hpt, dict) else example.fields["hpt.label"]


def true_rate(figures: Figures, checked: Sequence[Example]) -> Figures:
    """The hostile share of the judged comments, corrected for both kinds of error.

    The sample gives the hostile share among flagged comments and among the rest, and the whole output says how many
    there are of each. The interval is from the Jeffreys posterior of the two shares.
    """
    import numpy as np

    rng, estimate, draws, size = np.random.default_rng(0), 0.0, np.zeros(_DRAWS), 0
    rate = figures["flag_rate"] or 0.0
    for name, labels, share in (("flagged", LABELS[NONE + 1 :], rate), ("unflagged", LABELS[: NONE + 1], 1 - rate)):
        hostile = [example.label != NONE for example in checked if _model_label(example) in labels]
        if share and not hostile:
            raise DataError(
                f"the checked sample has no {name} comment. Draw a larger one with `hptclassify review --sample N`"
            )
        estimate, size = estimate + share * sum(hostile) / max(len(hostile), 1), size + len(hostile)
        draws += share * rng.beta(sum(hostile) + 0.5, len(hostile) - sum(hostile) + 0.5, _DRAWS)
    low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    return {"checked": size, "rate": estimate, "interval": (min(low, estimate), max(high, estimate))}
