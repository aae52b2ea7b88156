"""A recipe's data: read, split, and drawn for each member."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from hptclassify.errors import DataError
from hptclassify.evaluation.labelled import read_labelled, read_records
from hptclassify.labels import GOLD_LABELS, HOMOPHOBIC, NONE, TRANSPHOBIC, Lang
from hptclassify.text.papers import raw
from hptclassify.training.derive import DERIVE
from hptclassify.training.recipe import Member, Recipe, Source
from hptclassify.training.rows import Row
from hptclassify.training.written import harmless_rows


def _mlma(path: Path) -> Iterator[Row]:
    """MLMA's tweets about sexual orientation, mapped as in Nozza 2022."""
    for number, record in read_records(path, ["sentiment"]):
        if not {"tweet", "target"} <= record.keys():
            raise DataError(f"{path}, line {number}: MLMA has the columns tweet, sentiment and target")
        if record["target"] != "sexual_orientation":
            continue
        if record["sentiment"] == "normal":
            yield Row(record["tweet"], NONE, "lgbt_benign")
        else:
            yield Row(record["tweet"], TRANSPHOBIC if "trans" in record["tweet"] else HOMOPHOBIC, "hostile")


def _read(source: Source, folder: Path, rng: random.Random) -> Iterator[Row]:
    if source.reader == "templates":
        yield from harmless_rows(source.path, folder, source.rows, rng)
    elif source.reader == "mlma":
        yield from _mlma(folder / source.path)
    else:
        for example in read_labelled(folder / source.path):
            text, kind = raw(example.text), example.fields.get("kind")
            for old, new in source.replace.items():
                text = text.replace(old, new)
            harmless = kind if kind in ("lgbt_benign", "other_hate") else "benign"
            yield Row(text, example.label, harmless if example.label == NONE else "hostile")


@dataclass
class Corpus:
    recipe: Recipe
    train: list[Row]
    dev: list[Row]

    @classmethod
    def load(cls, recipe: Recipe, folder: Path) -> "Corpus":
        corpus = cls(recipe, [], [])
        files = folder.glob(recipe.avoid) if recipe.avoid else ()
        avoided = {Row(raw(example.text), NONE, "").key for path in files for example in read_labelled(path)}
        for name, source in recipe.data.items():
            made = source.make or source.reader == "templates"
            rng = random.Random(f"{recipe.seed} {name}")
            if source.make in DERIVE:
                rows = DERIVE[source.make]([row for row in corpus.train if row.source in source.of], source.rows, rng)
            else:
                rows = _read(source, folder, rng) if source.path else iter(())
            for row in rows:
                # Split by content, so that copies of a comment land on the same side.
                checksum = zlib.crc32((key := row.key).encode())
                if checksum in source.omit or (made and key in avoided):
                    continue
                held = checksum < source.holdout * 2**32
                split = corpus.dev if held or source.split == "dev" else corpus.train
                split.append(Row(row.text, row.label, row.kind, name, source.lang))
        for name, member in recipe.members.items():
            if not corpus.rates(member):
                raise DataError(f"member {name} has no training rows in its languages")
        for lang in corpus.langs:
            if len({row.hostile for row in corpus.unseen_dev(lang)}) < 2:
                raise DataError(
                    f"the dev data for {lang} needs hostile and harmless comments that are not in the training data: "
                    'add a source with split = "dev", or raise a `holdout`'
                )
        return corpus

    @property
    def langs(self) -> list[Lang]:
        return sorted({lang for member in self.recipe.members.values() for lang in member.langs})

    def counts(self) -> dict[str, dict[str, int]]:
        splits = {"train": Counter(row.label for row in self.train), "dev": Counter(row.label for row in self.dev)}
        return {
            split: {
                name: count[label] for label, name in enumerate(GOLD_LABELS) if count[label] or label <= TRANSPHOBIC
            }
            for split, count in splits.items()
        }

    def unseen_dev(self, *langs: Lang) -> list[Row]:
        """The dev rows that no member trains on. Nearly half of LT-EDI's Tamil dev rows are also in its train file."""
        seen = {row.key for row in self.train if row.lang in langs}
        return [row for row in self.dev if row.lang in langs and row.key not in seen]

    def rates(self, member: Member) -> list[tuple[Row, float]]:
        """The member's rows, each with the number of times that an epoch is expected to show it."""
        langs = member.learns_from or member.langs
        shares = {
            name: next((share for pattern, share in member.mix.items() if fnmatchcase(name, pattern)), 1.0)
            for name in self.recipe.data
        }
        rated = []
        for row in self.train:
            rate = self.recipe.data[row.source].rate
            rate = shares[row.source] * (rate.get(row.kind, 1.0) if isinstance(rate, dict) else rate)  # type: ignore[call-overload]
            if rate and row.lang in langs:
                rated.append((row, rate))
        return rated

    def sample(self, lang: Lang, count: int, rng: random.Random) -> list[Row]:
        """Distinct training rows, each about as likely as the recipe's rates make it."""
        rated = self.rates(Member(langs=(lang,)))
        rated.sort(key=lambda pair: rng.expovariate(pair[1]))
        return rng.sample([row for row, _ in rated[:count]], min(count, len(rated)))
