"""An ensemble's provenance, and a model card made from it."""

from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np

from hptclassify import __version__
from hptclassify.ensemble.manifest import Manifest, Track
from hptclassify.ensemble.voting import hard_vote
from hptclassify.evaluation.metrics import confusion, flagging
from hptclassify.labels import Lang
from hptclassify.training.corpus import Corpus

NAME = "README.md"


def dev_figures(track: Track, answers: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    """Flag F1 of each member and of the weighted vote."""
    labels = {seat.member: answers[:, index].argmax(1) for index, seat in enumerate(track.seats)}
    labels["weighted vote"] = hard_vote(answers, track.weights)
    return {name: round(flagging(confusion(gold, said))["f1"].item(), 3) for name, said in labels.items()}


def provenance(corpus: Corpus, figures: dict[Lang, dict[str, float]]) -> dict[str, Any]:
    return {
        "versions": {"hptclassify": __version__} | {name: version(name) for name in ("torch", "transformers")},
        "data": corpus.counts(),
        "dev_flag_f1": figures,
        "recipe": msgspec.to_builtins(corpus.recipe),
    }


def model_card(manifest: Manifest) -> str:
    provenance = manifest.provenance
    lines = [f"# {manifest.name}", "", manifest.description, ""]
    lines += ["An hptclassify ensemble. Its flags are for people to review, not for automatic action.", ""]
    lines += [
        "| Language | Member | Base model | Vote weight | Flag F1 on the dev data that tuned it |",
        "|---" * 5 + "|",
    ]
    for lang, track in manifest.tracks.items():
        for seat in track.seats:
            base = getattr(manifest.members[seat.member], "base", "n-grams")
            lines.append(
                f"| {lang} | {seat.member} | {base} | {seat.weight} | {provenance['dev_flag_f1'][lang][seat.member]} |"
            )
    lines += ["", "| Source | From | Credit and terms |", "|---|---|---|"]
    for name, source in provenance["recipe"]["data"].items():
        origin = source["path"] or f"`{source['make']}` on {', '.join(source['of'])}"
        lines.append(f"| {name} | {origin} | {source['credit']} |")
    return "\n".join([*lines, "", provenance["recipe"]["card"]]).rstrip() + "\n"
