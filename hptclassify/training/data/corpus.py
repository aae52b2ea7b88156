"""A recipe's data: read, split, and drawn for each member."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from hptclassify.errors import DataError
from hptclassify.labels import GOLD_LABELS, TRANSPHOBIC
from hptclassify.records.labelled import read_labelled
from hptclassify.training.data.derive import DERIVE
from hptclassify.training.data.rows import Row, text_key
from hptclassify.training.data.sources import read_source
from hptclassify.training.data.templates import shipped
from hptclassify.training.recipe import Member, Recipe, Source


def _avoided(pattern: str, folder: Path) -> set[str]:
    files = list(folder.glob(pattern)) if pattern else []
    if pattern and not files:
        raise DataError(f'`avoid` matches no file: there is no {folder / pattern}. To go without, add --set avoid=""')
    texts = [example.text for path in files for example in read_labelled(path)]
    return set(map(text_key, texts + shipped("held-back.toml")["comments"]))


@dataclass(frozen=True)
class Corpus:
    recipe: Recipe
    train: list[Row]
    dev: list[Row]  # held out: no copy of one is in `train`
    repeated_dev: list[Row]  # from a dev file, but also in `train`, as nearly half of LT-EDI's Tamil dev rows are

    @classmethod
    def load(cls, recipe: Recipe, folder: Path) -> "Corpus":
        train: list[Row] = []
        dev: list[Row] = []
        avoided, trained_on = _avoided(recipe.avoid, folder), set()

        def rows_of(name: str, source: Source) -> Iterator[Row]:
            rng = random.Random(f"{recipe.seed} {name}")
            if source.make:
                return DERIVE[source.make]([row for row in train if row.source in source.of], source.rows, rng)
            return read_source(source, folder, rng)

        for name, source in recipe.data.items():
            invented = source.make or source.reader == "templates"
            for row in rows_of(name, source):
                key = text_key(row.text)
                if invented and key in avoided:
                    continue
                # Split by content, so that copies of a comment land on the same side.
                held = source.split == "dev" or zlib.crc32(key.encode()) < source.holdout * 2**32
                row = row._replace(source=name, lang=source.lang)
                (dev if held else train).append(row)
                if not held and source.rate_of(row.kind):
                    trained_on.add((source.lang, key))
        seen = [(row.lang, text_key(row.text)) in trained_on for row in dev]
        corpus = cls(recipe, train, *([row for row, s in zip(dev, seen, strict=True) if s == side] for side in (0, 1)))
        corpus._check()
        return corpus

    def _check(self) -> None:
        for name, member in self.recipe.members.items():
            if not self.rates(member):
                raise DataError(f"member {name} has no training rows in its languages")
        for lang in self.recipe.langs:
            for on_topic in self.recipe.questions:
                if len({bool(row.gold(on_topic)) for row in self.held_out(lang, on_topic)}) < 2:
                    raise DataError(
                        f"the dev data for {lang} needs hostile and harmless comments that are not in the training "
                        'data: add a source with split = "dev", or raise a `holdout`'
                    )

    def counts(self) -> dict[str, dict[str, int]]:
        splits = {"train": self.train, "dev": self.dev + self.repeated_dev}
        counts = {split: Counter(row.label for row in rows) for split, rows in splits.items()}
        return {
            split: {
                name: count[label] for label, name in enumerate(GOLD_LABELS) if count[label] or label <= TRANSPHOBIC
            }
            for split, count in counts.items()
        }

    def held_out(self, lang: str, on_topic: bool = False) -> list[Row]:
        """The distinct dev rows whose answer to the question is known. Of copies, the first source's counts.

        On topic, they come from the sources that were labelled with the topic in mind, if any were.
        """
        known = [row for row in self.dev if row.lang == lang and row.gold(on_topic) is not None]
        if on_topic:
            threads = {row.source for row in known if row.gold(on_topic) and not row.hostile}
            known = [row for row in known if row.source in threads] or known
        return list({text_key(row.text): row for row in reversed(known)}.values())[::-1]

    def with_holdouts(self) -> "Corpus":
        """With the held-out share of each training source put back. Files that are dev data as a whole stay out."""
        held = [row for row in self.dev if self.recipe.data[row.source].split == "train"]
        return Corpus(self.recipe, self.train + held, [], [])

    def rates(self, member: Member) -> list[tuple[Row, float]]:
        """The member's rows, each with the number of times that an epoch is expected to show it."""
        langs, sources = member.learns_from or member.langs, self.recipe.data
        shares = {
            name: next((share for pattern, share in member.mix.items() if fnmatchcase(name, pattern)), 1.0)
            for name in sources
        }
        rows = (row for row in self.train if row.lang in langs)
        return [(row, rate) for row in rows if (rate := shares[row.source] * sources[row.source].rate_of(row.kind))]

    def sample(self, lang: str, count: int, rng: random.Random) -> list[Row]:
        """Distinct training rows, each about as likely as the recipe's rates make it."""
        rated = self.rates(Member(langs=(lang,)))
        rated.sort(key=lambda pair: rng.expovariate(pair[1]))
        return rng.sample([row for row, _ in rated[:count]], min(count, len(rated)))
