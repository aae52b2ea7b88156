"""An ensemble's provenance, and a model card made from it."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import msgspec

from hptclassify import __version__
from hptclassify.ensemble.manifest import Manifest
from hptclassify.ensemble.store import CARD_MARK
from hptclassify.training.data.corpus import Corpus


def vote_name(lang: str, on_topic: bool) -> str:
    return f"{lang}, on topic" if on_topic else lang


def provenance(corpus: Corpus, figures: dict[str, dict[str, float]]) -> dict[str, Any]:
    return {
        "versions": {"hptclassify": __version__} | {name: version(name) for name in ("torch", "transformers")},
        "data": corpus.counts(),
        "dev_flag_f1": figures,
        "recipe": msgspec.to_builtins(corpus.recipe),
    }


def _votes(manifest: Manifest) -> Iterator[str]:
    yield "| Vote | Member | Base model | Weight | Flag F1 on the held-out rows that tuned it |"
    yield "|---" * 5 + "|"
    for lang, on_topic, track in manifest.votes():
        name = vote_name(lang, on_topic)
        figures = manifest.provenance["dev_flag_f1"][name]
        for voter in track.voters:
            base = getattr(manifest.members[voter.member], "base", "n-grams")
            yield f"| {name} | {voter.member} | {base} | {voter.weight} | {figures[voter.member]} |"
        yield f"| {name} | the weighted vote | | | {figures['weighted vote']} |"


def _sources(sources: dict[str, dict[str, Any]]) -> Iterator[str]:
    yield from ("| Source | From | Credit and terms |", "|---|---|---|")
    for name, source in sources.items():
        origin = source["path"] or f"`{source['make']}` on {', '.join(source['of'])}"
        made = (
            "Derived and labelled by rule." if source["make"] else "Model-written." * (source["reader"] == "templates")
        )
        yield f"| {name} | {origin} | {source['credit'] or made} |"


def model_card(manifest: Manifest) -> str:
    recipe = manifest.provenance["recipe"]
    parts = [f"# {manifest.name}", manifest.description, CARD_MARK, recipe["card"].strip()]
    parts += ["## Members", "\n".join(_votes(manifest)), "## Data", "\n".join(_sources(recipe["data"]))]
    return "\n\n".join(filter(None, parts)) + "\n"
