"""The engine behind both the command line and the Python API."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, overload

from msgspec.structs import replace

from hptclassify.ensemble import devices
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.members import Loader
from hptclassify.ensemble.panel import DIGITS, Panel
from hptclassify.ensemble.routing import Comment, Router
from hptclassify.ensemble.verdict import Policy, Verdict
from hptclassify.errors import HptError, ModelError, UsageError
from hptclassify.labels import LABELS, NONE, Lang, Vote

_BATCH = 4096  # comments in hand at once
_CACHED_TEXTS, _CACHED_LENGTH = 32_768, 400


def _whole(comment: Comment, windows: list[Verdict], bar: float) -> Verdict:
    """A comment is as hostile as its worst window, less an allowance for the number of chances to be wrong."""
    worst = max(windows, key=lambda verdict: (verdict.flagged, verdict.score), default=Verdict(None))
    if len(windows) > 1 and worst.score is not None:
        score = round(worst.score / (worst.score + (1 - worst.score) * comment.chances**0.5), DIGITS)
        worst = replace(worst, score=score)
        if not worst.flagged or score < bar:
            lang = Counter(verdict.lang for verdict in windows).most_common(1)[0][0]
            worst = replace(worst, label=LABELS[NONE], lang=lang)
    return Verdict(None, skipped=comment.unread) if comment.unread and not worst.flagged else worst


class Classifier:
    """Labels comments. The arguments are those of the command line, and one instance may serve many threads.

    >>> classify = Classifier()
    >>> classify("lovely video").label
    'none'
    """

    def __init__(
        self,
        model: str | Path | Folder = "default",
        *,
        vote: Vote = "weighted",
        lang: Lang | Literal["auto"] = "auto",
        threshold: float | None = None,
        details: bool = False,
        screen: bool = True,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.policy = Policy(vote, threshold, details, screen and not details)
        self.folder = folder = model if isinstance(model, Folder) else Folder.open(model)
        tracks = [track for track in folder.manifest.tracks if lang in ("auto", track)]
        if not tracks:
            raise UsageError(f"{folder.manifest.name} has members for {', '.join(folder.manifest.tracks)}, not {lang}")
        device = devices.resolve(device)
        if device != "cpu":
            from hptclassify.ensemble.accelerated import torch_device

            torch_device(device)
        try:
            loader = Loader(folder, device, threads or devices.usable_cpus())
            self.panels = {track: Panel(loader, track) for track in tracks}
            self.router = Router(folder, None if lang == "auto" else lang)
        except HptError:
            raise
        except Exception as error:  # each file format's library has errors of its own
            raise ModelError(f"cannot load the ensemble in {folder.path}: {type(error).__name__}: {error}") from error
        if vote == "forest" and not all(panel.forest for panel in self.panels.values()):
            raise ModelError(f"the ensemble in {folder.path} has no forest")
        self._cache: OrderedDict[str, Verdict] = OrderedDict()
        self._lock = threading.Lock()

    @overload
    def __call__(self, texts: str) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[Verdict]: ...
    def __call__(self, texts: str | Iterable[str]) -> Verdict | list[Verdict]:
        """One text's verdict, or a list of verdicts in the order of the texts."""
        return self._label([texts])[0] if isinstance(texts, str) else list(self.stream(texts))

    def stream(self, texts: Iterable[str]) -> Iterator[Verdict]:
        """Verdicts for any number of texts, in constant memory."""
        remaining = iter(texts)
        while batch := list(islice(remaining, _BATCH)):
            yield from self._label(batch)

    def judge(self, comments: Sequence[Comment], policy: Policy) -> list[Verdict]:
        """Verdicts for routed comments. Asking again under another policy reuses the members' answers."""
        verdicts = {
            lang: iter(panel.judge([piece for c in comments for track, piece in c.pieces if track == lang], policy))
            for lang, panel in self.panels.items()
        }
        bar = self.folder.manifest.long_comment_score if policy.threshold is None else policy.threshold
        return [_whole(comment, [next(verdicts[lang]) for lang, _ in comment.pieces], bar) for comment in comments]

    def _label(self, texts: list[str]) -> list[Verdict]:
        # Anything that is not a string, such as None or pandas' NaN, is a comment with no text.
        texts = [text if isinstance(text, str) else "" for text in texts]
        known = {text: verdict for text in texts if (verdict := self._cache.get(text))}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(new, self.judge(self.router.route(new), self.policy), strict=True))
        with self._lock:
            self._cache.update((text, known[text]) for text in new if len(text) <= _CACHED_LENGTH)
            while len(self._cache) > _CACHED_TEXTS:
                self._cache.popitem(last=False)
        return [known[text] for text in texts]
