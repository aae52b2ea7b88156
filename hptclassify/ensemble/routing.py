"""Turn comments into pieces, and send each piece to a language's panel."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.ngrams import NgramModel
from hptclassify.ensemble.pieces import Piece
from hptclassify.labels import Lang
from hptclassify.text.clean import clean
from hptclassify.text.language import count_letters, is_foreign, written_words
from hptclassify.text.windows import windows

NO_TEXT, OTHER_SCRIPT, OTHER_LANGUAGE = "no text", "unsupported script", "unsupported language"

_TAMIL_SHARE = 0.2  # of the letters
_SENTENCE = 64  # characters, typically
_READABLE = 10  # letters worth judging in a text that is mostly in another script


@dataclass(slots=True)
class Comment:
    pieces: list[tuple[Lang, Piece]] = field(default_factory=list)
    chances: float = 1  # to be flagged by mistake; windows that overlap do not each count
    unread: str | None = None  # why it cannot be called harmless; its pieces may still flag it


class Router:
    """Tamil script goes by its letters. For Latin letters a linear model tells English from romanised Tamil."""

    def __init__(self, folder: Folder, lang: Lang | None) -> None:
        manifest = folder.manifest
        self.lang, self.window, self.tamil = lang, manifest.window, "ta" in manifest.tracks
        self.latin = sorted(track for track in manifest.tracks if track != "ta")
        self.model = NgramModel(folder, manifest.router) if manifest.router and not lang else None

    def _sort(self, words: str, raw: str) -> tuple[Lang | None, str | None]:
        """The track that a text's letters allow, with "en" for any in Latin letters, and why it is not fully read."""
        tamil, unread = False, None
        if not words.isascii():
            letters = count_letters(words)
            readable = letters.latin + letters.tamil
            tamil = letters.tamil > (_TAMIL_SHARE * readable if self.latin else 0)
            if letters.other > readable and letters.other > 1:  # the one letter of ¯\_(ツ)_/¯ is not a language
                unread = OTHER_SCRIPT
                if readable < _READABLE:
                    return None, unread
        if self.lang:
            return self.lang, unread
        if tamil:
            return ("ta", unread) if self.tamil else (None, OTHER_LANGUAGE)
        return ("en", unread) if self.latin and not is_foreign(words, raw) else (None, OTHER_LANGUAGE)

    def route(self, texts: Sequence[str]) -> list[Comment]:
        comments = []
        latin: list[tuple[Comment, Piece, str]] = []
        for raw in texts:
            comments.append(comment := Comment())
            cleaned = clean(raw)
            if not cleaned:
                comment.unread = NO_TEXT
                continue
            whole = len(cleaned) <= self.window
            parts = [cleaned] if whole else windows(raw, self.window) or [cleaned]
            comment.chances = min(len(parts), len(cleaned) / _SENTENCE)
            unread = []
            for part in parts:
                piece, words = (Piece(raw, part), written_words(raw, part)) if whole else (Piece(part, part), part)
                lang, reason = self._sort(words, piece.raw)
                unread += [reason] if reason else []
                if lang == "en" and not self.lang:
                    latin.append((comment, piece, words))
                elif lang:
                    comment.pieces.append((lang, piece))
            if 2 * len(unread) >= len(parts):
                comment.unread = unread[0]

        odds = self.model.of_texts([words for *_, words in latin])[:, 1].tolist() if self.model else [0] * len(latin)
        for (comment, piece, _), tamil in zip(latin, odds, strict=True):
            comment.pieces.append(("ta-en" if tamil > 0 else self.latin[0], piece))
        return comments
