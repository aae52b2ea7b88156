"""The engine behind both the command line and the Python API."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, repeat
from pathlib import Path
from typing import Any, overload

from msgspec.structs import replace

from hptclassify.ensemble import long_comments
from hptclassify.ensemble.cascade import Cascade
from hptclassify.ensemble.corrections import Corrections
from hptclassify.ensemble.explain import explain
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.foreign_flags import without_foreign_flags
from hptclassify.ensemble.languages import OTHER_LANGUAGE, Languages
from hptclassify.ensemble.members.loader import Loader, loading
from hptclassify.ensemble.routing import Comment, route
from hptclassify.ensemble.runtime import devices
from hptclassify.ensemble.second_look import second_look
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.verdict import Judgement, Policy, Verdict
from hptclassify.errors import ModelError, UsageError
from hptclassify.labels import LABELS, NONE, Vote
from hptclassify.threads import Lock

_BATCH = 4096  # comments in hand at once
_CACHED, _CACHED_LENGTH = 32_768, 400  # texts and characters: enough for a spam wave, in about 20 MB

Context = str | Iterable[str | None] | None


def _text(value: object) -> str:
    """Anything that is not a string, such as None or pandas' NaN, is a comment with no text."""
    return value if isinstance(value, str) else ""


def _segments_in(lang: str, comments: Sequence[Comment]) -> list[Segment]:
    return [segment for comment in comments for segment in comment.segments if segment.lang == lang]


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
        lang: str = "auto",
        threshold: float | None = None,
        on_topic: bool = False,
        explain: bool = False,
        details: bool = False,
        screen: bool = True,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.policy = Policy(vote, threshold, details, screen and not details)
        self.folder = folder = model if isinstance(model, Folder) else Folder.open(model)
        manifest, lang = folder.manifest, lang.lower()
        self.on_topic, self.explain, self.identity = on_topic and manifest.two_answers, explain, folder.identity
        self.two_answers = manifest.two_answers
        tracks = {name: track for name, track in manifest.tracks.items() if lang in ("auto", name.lower())}
        if not tracks:
            raise UsageError(f"{manifest.name} has members for {', '.join(manifest.tracks)}, not {lang}")
        loader = Loader(folder, devices.resolve(device), threads or devices.usable_cpus())
        with loading(folder):
            self.cascades = {
                question: {name: Cascade(loader, name, track, question) for name, track in tracks.items()}
                for question in {False, manifest.two_answers}
            }
            self.languages = Languages(folder, None if lang == "auto" else next(iter(tracks)))
            self.corrections = [Corrections(folder, entry) for entry in manifest.corrections]
        if vote == "forest" and not all(track.forest for track in tracks.values()):
            raise ModelError(f"the ensemble in {folder.path} has no forest")
        self._verdicts: OrderedDict[tuple[str, bool], Verdict] = OrderedDict()
        self._topics: OrderedDict[str, bool] = OrderedDict()
        self._lock = Lock()

    @overload
    def __call__(self, texts: str, context: str | None = None) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str], context: Context = None) -> list[Verdict]: ...
    def __call__(self, texts: str | Iterable[str], context: Context = None) -> Verdict | list[Verdict]:
        """One text's verdict, or a list of verdicts in the order of the texts.

        `context` is the title or post that the comments answer: one for all of them, or one for each.
        """
        return next(self.stream([texts], context)) if isinstance(texts, str) else list(self.stream(texts, context))

    def stream(self, texts: Iterable[str], context: Context = None) -> Iterator[Verdict]:
        """Verdicts for any number of texts, in constant memory."""
        shared = context is None or isinstance(context, str)
        pairs = zip(texts, repeat(context) if shared else context or (), strict=not shared)
        for batch in batched(pairs, _BATCH):
            questions = self.questions([_text(title) for _, title in batch])
            yield from self._label([(_text(text), asked) for (text, _), asked in zip(batch, questions, strict=True)])

    def route(self, texts: Sequence[str]) -> list[Comment]:
        return route(texts, self.languages, self.folder.manifest.window)

    def questions(self, contexts: Sequence[str]) -> list[bool]:
        """For each comment's context, whether the comment is to be judged as on topic."""
        if self.on_topic or not self.two_answers or not any(contexts):
            return [self.on_topic] * len(contexts)
        known = {text: value for text in contexts if (value := self._topics.get(text)) is not None}
        new = self.route([text for text in dict.fromkeys(contexts) if text not in known])
        about = {lang: iter(step.about_topic(_segments_in(lang, new))) for lang, step in self.cascades[False].items()}
        found = {post.text: sum(next(about[segment.lang]) for segment in post.segments) > 0 for post in new}
        self._remember(self._topics, {text: found[text] for text in found if len(text) <= _CACHED_LENGTH})
        known |= found
        return [known[text] for text in contexts]

    def _vote(self, comments: Sequence[Comment], policy: Policy, on_topic: bool) -> list[Judgement | None]:
        cascades = self.cascades[on_topic]
        judged = {lang: iter(step.judge(_segments_in(lang, comments), policy)) for lang, step in cascades.items()}
        bars = {lang: cascade.track.long_comment_score for lang, cascade in cascades.items()}
        results: list[Judgement | None] = []
        for comment in comments:
            parts = [next(judged[segment.lang]) for segment in comment.segments]
            whole = long_comments.combine(parts, comment.windowed, bars) if parts else None
            results.append(None if comment.unread and not (whole and whole.flagged) else whole)
        return results

    def judge(self, comments: Sequence[Comment], policy: Policy, on_topic: bool) -> list[Judgement | None]:
        """The vote on each comment, or None for one that was not read. Asking again reuses the members' outputs."""
        results = self._vote(comments, policy, on_topic)
        if self.two_answers:  # ensembles with one answer judge as their papers or their release did
            results = second_look(
                comments, results, policy, lambda texts, rules: self._vote(self.route(texts), rules, on_topic)
            )
            results = without_foreign_flags(comments, results, self.languages)
        for corrections in self.corrections:
            results = corrections.apply(comments, results)
        return results

    def verdicts(self, comments: Sequence[Comment], policy: Policy, on_topic: bool) -> list[Verdict]:
        """The threshold comes last, so that it changes labels and never scores."""
        verdicts = []
        for comment, judged in zip(comments, self.judge(comments, policy, on_topic), strict=True):
            if judged is None:
                verdicts.append(Verdict(None, skipped=comment.unread or OTHER_LANGUAGE))
                continue
            flagged = judged.flagged if policy.threshold is None else judged.score >= policy.threshold
            label, details = LABELS[judged.hostile_class if flagged else NONE], judged.details or {}
            verdicts.append(
                Verdict(label, judged.score, judged.lang, on_topic=on_topic, model=self.identity, **details)
            )
        return verdicts

    def _explained(self, texts: list[str], verdicts: list[Verdict], on_topic: bool) -> list[Verdict]:
        policy = Policy(self.policy.vote, rough=True)

        def scores(variants: Sequence[str]) -> list[float]:
            return [judged.score if judged else 0.0 for judged in self.judge(self.route(variants), policy, on_topic)]

        flagged = [text for text, verdict in zip(texts, verdicts, strict=True) if verdict.flagged]
        words = iter(explain(flagged, scores))
        return [replace(verdict, words=next(words)) if verdict.flagged else verdict for verdict in verdicts]

    def _label(self, asked: list[tuple[str, bool]]) -> list[Verdict]:
        known = {key: verdict for key in asked if (verdict := self._verdicts.get(key))}
        new = [key for key in dict.fromkeys(asked) if key not in known]
        for on_topic in {question for _, question in new}:
            texts = [text for text, question in new if question == on_topic]
            verdicts = self.verdicts(self.route(texts), self.policy, on_topic)
            verdicts = self._explained(texts, verdicts, on_topic) if self.explain else verdicts
            known.update(zip(zip(texts, repeat(on_topic)), verdicts, strict=True))
        self._remember(self._verdicts, {key: known[key] for key in new if len(key[0]) <= _CACHED_LENGTH})
        return [known[key] for key in asked]

    def _remember(self, cache: OrderedDict[Any, Any], new: dict[Any, Any]) -> None:
        with self._lock:
            cache.update(new)
            while len(cache) > _CACHED:
                cache.popitem(last=False)
