"""What a recipe may say. docs/recipes.md explains each value."""

import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from hptclassify.ensemble.manifest import Pooling
from hptclassify.errors import InputError, UsageError, os_errors_as
from hptclassify.text.preprocess import Preprocess

SHIPPED = Path(__file__).parent / "recipes"

Count = Annotated[int, Meta(ge=1)]
Rate = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Name = Annotated[str, Meta(pattern=r"^[\w-]+$")]
Kind = Literal["hostile", "lgbt_benign", "other_hate", "benign"]
Derivation = Literal[
    "swap", "quote", "negate", "reclaim", "rename", "tag", "surround", "misspell", "code_switch", "transliterate"
]


class Table(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Source(Table):
    """A labelled file, or rows that `make` derives from other sources."""

    path: str = ""
    reader: Literal["labelled", "mlma", "templates"] = "labelled"
    make: Derivation | None = None
    of: tuple[str, ...] = ()
    rows: Count = 10_000
    lang: str = "en"
    split: Literal["train", "dev"] = "train"
    holdout: Share = 0.0
    calibrate: bool = True
    on_topic: bool = False
    labels: str = ""
    script: str = ""
    where: dict[str, str] = {}
    rate: Rate | dict[Kind, Rate] = 1.0
    replace: dict[str, str] = {}
    credit: str = ""

    def rate_of(self, kind: Any) -> float:
        return self.rate.get(kind, 1.0) if isinstance(self.rate, dict) else self.rate


class Member(Table, tag_field="kind"):
    langs: tuple[str, ...] = ("en",)
    preprocess: Preprocess = "clean"
    mix: dict[str, Rate] = {}
    learns_from: tuple[str, ...] = ()
    seed: int = 0


class Linear(Member, tag="linear"):
    chars: tuple[int, int] = (2, 5)
    words: Annotated[int, Meta(ge=0, le=3)] = 2
    bits: Annotated[int, Meta(ge=8, le=24)] = 17
    c: Annotated[float, Meta(gt=0)] = 10.0
    balance: Share = 1.0
    contrast: bool = False
    refit: bool = False
    on_topic: bool = False


class Transformer(Member, tag="transformer", kw_only=True):
    base: str
    layers: Count | None = None
    feed_forward: Count | None = None
    embeddings: tuple[str, ...] = ()
    trim_vocabulary: bool = False
    graft: str = ""
    adapter_rank: Count | None = None
    adapter_layers: Count = 8
    pooling: Pooling = "mean"
    dropout: Share = 0.1
    encoder_dropout: bool = True
    max_tokens: Annotated[int, Meta(ge=8)] = 128
    epochs: Count = 3
    batch_size: Count = 32
    learning_rate: Rate = 1e-4
    warmup_steps: Annotated[int, Meta(ge=0)] = 50
    weight_decay: Rate = 0.01
    keep: Literal["average_precision", "macro_f1", "last"] = "average_precision"

    @property
    def grafted(self) -> tuple[str, ...]:
        """The languages that are read through the grafted vocabulary."""
        return tuple(lang for lang in self.langs if self.graft and lang != "en")

    def __post_init__(self) -> None:
        if self.feed_forward and self.adapter_rank:
            raise ValueError("`feed_forward` changes the base model, which adapters must leave whole")
        if self.trim_vocabulary and not self.embeddings:
            raise ValueError("`trim_vocabulary` needs `embeddings`")
        if self.graft and (self.trim_vocabulary or not (self.embeddings or self.adapter_rank)):
            raise ValueError("`graft` needs `embeddings` or adapters, and cannot go with `trim_vocabulary`")


class Frozen(Member, tag="frozen", kw_only=True):
    base: str
    hostile: tuple[str, ...]
    harmless: tuple[str, ...] = ()
    max_tokens: Count = 512


class Forest(Table):
    starts: Count = 10
    iterations: Annotated[int, Meta(ge=0)] = 100


class Screen(Table):
    loss: Share = 0.01
    width: Count = 96
    epochs: Count = 6


class Recipe(Table):
    name: str
    data: dict[Name, Source]
    members: dict[Name, Linear | Transformer | Frozen]
    description: str = ""
    card: str = ""
    seed: int = 0
    avoid: str = ""
    window: Annotated[int, Meta(ge=100)] = 480
    on_topic: bool = False
    tune_offsets: bool = True
    identify_languages: bool = False
    forest: Forest = msgspec.field(default_factory=Forest)
    screen: Screen | None = None

    def __post_init__(self) -> None:
        if not self.members:
            raise ValueError("there are no members")
        earlier: set[str] = set()
        for name, source in self.data.items():
            if bool(source.path) == bool(source.make):
                raise ValueError(f"data.{name} needs either `path` or `make`")
            if source.make and not (source.of and earlier.issuperset(source.of)):
                raise ValueError(f"data.{name}.of must name sources above it")
            earlier.add(name)
        for name, member in self.members.items():
            for pattern in member.mix:
                if not any(fnmatchcase(source, pattern) for source in self.data):
                    raise ValueError(f"members.{name}.mix names no source with {pattern!r}")
            if isinstance(member, Linear) and member.on_topic and not self.on_topic:
                raise ValueError(f"members.{name}.on_topic needs `on_topic = true` at the top of the recipe")
        for lang, on_topic in product(self.langs, self.questions):
            if not self.voters(lang, on_topic):
                raise ValueError(f"no member votes on {lang} with on_topic = {str(on_topic).lower()}")

    @property
    def langs(self) -> list[str]:
        return sorted({lang for member in self.members.values() for lang in member.langs})

    def voters(self, lang: str, on_topic: bool) -> list[str]:
        """A linear member votes on the one question that it learns. Other members vote on both."""
        members = ((name, spec) for name, spec in self.members.items() if lang in spec.langs)
        return [name for name, spec in members if not isinstance(spec, Linear) or spec.on_topic == on_topic]

    @property
    def questions(self) -> tuple[bool, ...]:
        """The values of `on_topic` that the ensemble has an answer of its own for."""
        return (False, True) if self.on_topic else (False,)


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def _merged(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    both = {key: _merged(below[key], value) for key, value in above.items() if _tables(below.get(key), value)}
    return below | above | both


def _tables(*values: Any) -> bool:
    return all(isinstance(value, dict) for value in values)


def _read(name: str) -> dict[str, Any]:
    path = SHIPPED / f"{name}.toml" if name in shipped_recipes() else Path(name)
    with os_errors_as(InputError, f"read the recipe {name} (shipped: {', '.join(shipped_recipes())})"):
        table = tomllib.loads(path.read_text("utf-8-sig"))
    parent = table.pop("extends", None)
    if parent is not None and parent not in shipped_recipes():
        raise ValueError(f"`extends` takes a shipped recipe, not {parent!r}")
    inherited = _read(parent) if parent else {}
    for key in table.pop("without", ()):
        *tables, last = key.split(".")
        if reduce(lambda outer, inner: outer.get(inner, {}), tables, inherited).pop(last, None) is None:
            raise ValueError(f"`without` names {key}, which {parent or 'the recipe that it extends'} does not have")
    return _merged(inherited, {"name": path.stem} | table)


def _assign(table: dict[str, Any], keys: list[str], value: Any) -> None:
    key, *rest = keys
    matches = [name for name in table if fnmatchcase(name, key)]
    if not matches and "*" in key:
        raise ValueError(f"--set: nothing matches {key!r}")
    for name in matches or [key]:
        if not rest:
            table[name] = value
        elif _tables(table.setdefault(name, {})):
            _assign(table[name], rest, value)
        else:
            raise ValueError(f"--set: {name} is not a table")


def _apply(table: dict[str, Any], setting: str) -> None:
    key, equals, text = setting.partition("=")
    if not equals:
        raise ValueError(f"--set takes KEY=VALUE, not {setting!r}")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    _assign(table, key.split("."), value)


def _rebase(members: Iterable[dict[str, Any]], swap: str) -> None:
    old, _, new = swap.partition("=")
    users = [member for member in members if old in (member.get("base"), *member.get("embeddings", ()))]
    if not users or not new:
        raise ValueError(f"--base takes OLD=NEW, where OLD is a base model of the recipe, not {swap!r}")
    for member in users:
        member["base"] = new if member["base"] == old else member["base"]
        if "embeddings" in member:
            member["embeddings"] = [new if name == old else name for name in member["embeddings"]]


def load_recipe(name: str, settings: Iterable[str] = (), bases: Iterable[str] = ()) -> Recipe:
    """A shipped recipe or a TOML file, with `--set` and `--base` applied.

    The tables `[transformer]` and `[linear]` hold defaults for every member of that kind.
    """
    try:
        table = _read(name)
        for setting in settings:
            _apply(table, setting)
        defaults = {kind: table.pop(kind, {}) for kind in ("transformer", "linear")}
        table["members"] = {
            key: _merged({"kind": "transformer"} | defaults.get(member.get("kind", "transformer"), {}), member)
            for key, member in msgspec.convert(table.get("members", {}), dict[str, dict[str, Any]]).items()
        }
        for swap in bases:
            _rebase(table["members"].values(), swap)
        return msgspec.convert(table, Recipe)
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"recipe {name}: {error}") from None
