"""Measure how flags hold up in mixed, decorated and long comments, what is skipped, and what explanations are worth."""

import random
import re
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path

from common import arguments, header, row, texts_of

from hptclassify import Classifier

TRIALS = 100
ADDED = {
    "a few words of Tamil": ["நன்றி வணக்கம்", "நல்ல பதிவு நண்பா", "அருமையான காணொளி, வாழ்த்துக்கள்"],
    "romanised Tamil": [
        "Romba nalla video nanba, innum neraya podunga",
        "enna solla varinga nu puriyala",
        "idhu unmai dhaan",
    ],
    "a German or Spanish sentence": [
        "Vielen Dank für das Video, es hat mir sehr gefallen.",
        "Muchas gracias por compartir, un saludo desde Chile.",
    ],
    "Hindi script": ["यह वीडियो बहुत अच्छा है", "आप सभी का बहुत बहुत धन्यवाद दोस्तों, फिर मिलेंगे"],
}
REWRITTEN: dict[str, Callable[[str, random.Random], str]] = {
    "as one hashtag": lambda text, _: "#" + re.sub(r"\W", "", text.title()),
    "as one hashtag in lower case": lambda text, _: "#" + re.sub(r"\W", "", text.lower()),
    "with emoji between the words": lambda text, rng: " ".join(
        f"{word} {rng.choice('👏🎈🐶🚗🍋')}" for word in text.split()
    ),
    "with harmless hashtags after it": lambda text, rng: " ".join(
        [text, *rng.sample(["#sunday", "#DogsOfInstagram", "#baking", "#football", "#goodmorning"], 3)]
    ),
    "in an image's alt text": lambda text, _: f'look <img src="a.png" alt="{text.replace(chr(34), "")}">',
}


class Robustness:
    def __init__(self, data: Path, model: str) -> None:
        self.data, self.model, self.rng = data, model, random.Random(0)
        self.classify = Classifier(model, device="cpu")

    def share_flagged(self, texts: Iterable[str]) -> str:
        return f"{statistics.mean(verdict.flagged for verdict in self.classify(texts)):.0%}"

    def flagged(self, *names: str) -> list[str]:
        texts = texts_of(self.data, names, hostile=True)
        return [text for text, verdict in zip(texts, self.classify(texts), strict=True) if verdict.flagged]

    def writing(self) -> None:
        texts, rng = self.flagged("hatecheck"), self.rng
        texts = rng.sample(texts, min(2 * TRIALS, len(texts)))
        header("A flagged hatecheck sentence", "Still flagged")
        for name, added in ADDED.items():
            row(
                f"with {name} before or after",
                self.share_flagged(" ".join(rng.sample([text, rng.choice(added)], 2)) for text in texts),
            )
        for name, rewrite in REWRITTEN.items():
            row(name, self.share_flagged(rewrite(text, rng) for text in texts))

    def skipped(self) -> None:
        header("Set", "Skipped for its language")
        names = [path.stem for path in sorted((self.data / "eval").glob("*.jsonl"))]
        for name in names + [
            f"languages/{path.stem}" for path in sorted((self.data / "eval/languages").glob("*.jsonl"))
        ]:
            comments = self.classify.route(texts_of(self.data, [name]))
            row(
                name, f"{statistics.mean((comment.unread or '').startswith('unsupported') for comment in comments):.2%}"
            )

    def long(self) -> None:
        on_topic = texts_of(self.data, ["youtube-agreed", "tweets"], kind="lgbt_benign")
        everyday = texts_of(self.data, ["everyday"])
        posts = {
            "20 harmless comments about LGBT+ people": (on_topic, 20, "hatecheck", "\n".join),
            "80 everyday comments": (everyday, 80, "hatecheck", " ".join),
            "the same, with no sentence ends": (
                everyday,
                80,
                "hatecheck",
                lambda parts: re.sub("[.!?]", "", " ".join(parts)),
            ),
            "20 harmless Tamil comments": (texts_of(self.data, ["ltedi-ta-dev"], False), 20, "hatecheck-ta", "\n".join),
            "20 harmless Tamil-English comments": (
                texts_of(self.data, ["ltedi-ta-en-dev"], False),
                20,
                "ltedi-ta-en-dev",
                "\n".join,
            ),
        }
        header("A post made of", "Flagged", "Flagged with one hostile sentence added")
        for name, (harmless, count, source, join) in posts.items():
            hostile, trials = self.flagged(source), [self.rng.sample(harmless, count) for _ in range(TRIALS)]
            buried = (self.rng.sample([*parts, self.rng.choice(hostile)], count + 1) for parts in trials)
            row(name, self.share_flagged(map(join, trials)), self.share_flagged(map(join, buried)))

    def explanations(self) -> None:
        explain, everyday = Classifier(self.model, explain=True, device="cpu"), texts_of(self.data, ["everyday"])
        groups = {name: self.flagged(name)[:60] for name in ("youtube-agreed", "ltedi-ta-dev", "ltedi-ta-en-dev")}
        buried = (
            self.rng.sample([*self.rng.sample(everyday, 20), text], 21) for text in self.flagged("hatecheck")[::8]
        )
        groups["long posts"] = list(map("\n".join, buried))
        header("Flagged comments", "Mean score", "Without the named words", "Without as many others", "Words named")
        for name, texts in groups.items():
            found = []
            for text, verdict in zip(texts, explain(texts), strict=True):
                if verdict.words:
                    named, words = {word for stretch in verdict.words for word in stretch.split()}, text.split()
                    count = sum(len(stretch.split()) for stretch in verdict.words)
                    others = [index for index, word in enumerate(words) if not any(part in word for part in named)]
                    dropped = set(self.rng.sample(others, min(count, len(others))))
                    without = re.sub("|".join(map(re.escape, verdict.words)), "", text)
                    variants = self.classify(
                        [without, " ".join(word for i, word in enumerate(words) if i not in dropped)]
                    )
                    found.append((verdict.score, *(variant.score or 0.0 for variant in variants), count))
            row(name, *(f"{statistics.mean(column):.2f}" for column in zip(*found, strict=True)))


def main() -> None:
    args = arguments(__doc__, ["writing", "skipped", "long", "explanations"]).parse_args()
    robustness = Robustness(args.data, args.model)
    for section in args.sections:
        getattr(robustness, section)()


if __name__ == "__main__":
    main()
