"""What happened to the lines of a run."""

from msgspec import Struct

_KEPT_PROBLEMS, _KEPT_KEYS = 5, 40


class Tally(Struct):
    labels: dict[str, int] = {}
    skipped: dict[str, int] = {}
    broken: int = 0
    problems: list[str] = []  # about the first few broken lines
    cut_retweets: int = 0
    matched: list[str] = []  # the options, such as "--field a.b", whose path some record had
    keys: dict[str, list[str] | None] = {}  # by file: some of its keys, or None once a record has had a text field

    @property
    def lines(self) -> int:
        return sum(self.labels.values()) + sum(self.skipped.values()) + self.broken

    def note_broken(self, file: str, line: int, error: str) -> None:
        self.broken += 1
        if len(self.problems) < _KEPT_PROBLEMS:
            self.problems.append(f"{file}, line {line}: {error}")

    def wants_keys(self, file: str) -> bool:
        return (seen := self.keys.get(file, [])) is not None and len(seen) < _KEPT_KEYS

    def note_keys(self, file: str, keys: list[str] | None) -> None:
        if keys is None:
            self.keys[file] = None
        elif (seen := self.keys.get(file, [])) is not None:
            printable = (key[:60].encode(errors="replace").decode() for key in keys[:_KEPT_KEYS])
            self.keys[file] = list(dict.fromkeys([*seen, *printable]))[:_KEPT_KEYS]

    def add(self, other: "Tally") -> None:
        for mine, theirs in ((self.labels, other.labels), (self.skipped, other.skipped)):
            mine.update({name: mine.get(name, 0) + count for name, count in theirs.items()})
        self.broken += other.broken
        self.cut_retweets += other.cut_retweets
        self.problems = (self.problems + other.problems)[:_KEPT_PROBLEMS]
        self.matched = sorted({*self.matched, *other.matched})
        for file, keys in other.keys.items():
            self.note_keys(file, keys)
