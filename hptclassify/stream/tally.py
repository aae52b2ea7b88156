"""What happened to the lines of a run."""

from msgspec import Struct

_KEPT_PROBLEMS, _KEPT_KEYS = 5, 40


class Tally(Struct):
    labels: dict[str, int] = {}
    skipped: dict[str, int] = {}
    broken: int = 0
    problems: list[str] = []  # about the first few broken lines
    found_text: bool = False  # whether any record had a text field
    keys: list[str] = []  # some keys of the records that had none

    @property
    def lines(self) -> int:
        return sum(self.labels.values()) + sum(self.skipped.values()) + self.broken

    def note_broken(self, file: str, line: int, error: str) -> None:
        self.broken += 1
        if len(self.problems) < _KEPT_PROBLEMS:
            self.problems.append(f"{file}, line {line}: {error}")

    def note_keys(self, keys: list[str]) -> None:
        if len(self.keys) < _KEPT_KEYS:
            printable = (key[:60].encode(errors="replace").decode() for key in keys[:_KEPT_KEYS])
            self.keys = list(dict.fromkeys([*self.keys, *printable]))[:_KEPT_KEYS]

    def add(self, other: "Tally") -> None:
        for mine, theirs in ((self.labels, other.labels), (self.skipped, other.skipped)):
            mine.update({name: mine.get(name, 0) + count for name, count in theirs.items()})
        self.broken += other.broken
        self.problems = (self.problems + other.problems)[:_KEPT_PROBLEMS]
        self.found_text |= other.found_text
        self.note_keys(other.keys)
