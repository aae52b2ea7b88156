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
_READABLE = 10  # letters worth judging in a text that is mostly in another script
_SURELY_TAMIL = 2.0  # log-odds at which the router overrules the language identifier


@dataclass(slots=True)
class Comment:
    pieces: list[tuple[Lang, Piece]] = field(default_factory=list)
    unread: str | None = None  # why it cannot be called harmless; its pieces may still flag it


class Router:
    """Tamil script goes by its letters. For Latin letters a linear model tells English from romanised Tamil."""

    def __init__(self, folder: Folder, lang: Lang | None) -> None:
        manifest = folder.manifest
        self.lang, self.window, self.tamil = lang, manifest.window, "ta" in manifest.tracks
        self.latin = [track for track in manifest.tracks if track != "ta"]
        self.model = NgramModel(folder, manifest.router) if manifest.router and not lang else None

    def _by_script(self, words: str) -> tuple[bool, bool, bool]:
        """Whether the text is Tamil, is mostly in a script that we cannot read, and has enough that we can."""
        if words.isascii():
            return False, False, True
        latin, tamil, other = count_letters(words)
        unreadable = other > latin + tamil and other > 2  # a face such as ¯\_(ツ)_/¯ is not a language
        is_tamil = tamil > (_TAMIL_SHARE * (latin + tamil) if self.latin else 0)
        return is_tamil, unreadable, not unreadable or latin + tamil >= _READABLE

    def route(self, texts: Sequence[str]) -> list[Comment]:
        comments = [Comment() for _ in texts]
        latin: list[tuple[Comment, Piece, str]] = []
        for comment, raw in zip(comments, texts, strict=True):
            cleaned = clean(raw)
            if not cleaned:
                comment.unread = NO_TEXT
                continue
            words = written_words(raw, cleaned)
            tamil, unreadable, _ = script = self._by_script(words)
            comment.unread = OTHER_SCRIPT if unreadable else None
            long = len(cleaned) > self.window
            for window in windows(cleaned, self.window):
                piece = Piece(window if long else raw, window)
                tamil, _, readable = self._by_script(window) if long else script
                if not readable:
                    continue
                if self.lang or (tamil and self.tamil):
                    comment.pieces.append((self.lang or "ta", piece))
                elif tamil or not self.latin:
                    comment.unread = OTHER_LANGUAGE
                else:
                    latin.append((comment, piece, window if long else words))
        self._route_latin(latin)
        return comments

    def _route_latin(self, latin: list[tuple[Comment, Piece, str]]) -> None:
        odds = self.model.of_texts([words for *_, words in latin])[:, 1].tolist() if self.model else [0] * len(latin)
        foreign: dict[int, tuple[Comment, int]] = {}
        for (comment, piece, words), tamil in zip(latin, odds, strict=True):
            if tamil < _SURELY_TAMIL and is_foreign(words):
                foreign[id(comment)] = comment, foreign.get(id(comment), (comment, 0))[1] + 1
            else:
                comment.pieces.append((("ta-en" if tamil > 0 else "en") if self.model else self.latin[0], piece))
        for comment, count in foreign.values():
            if count > len(comment.pieces):
                comment.unread = OTHER_LANGUAGE
