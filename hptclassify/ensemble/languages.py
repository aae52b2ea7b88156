"""Which of an ensemble's languages a text is in, and which stretches of it are in another."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.members.linear import NgramModel
from hptclassify.ensemble.voting import log_odds, softmax
from hptclassify.text.scripts import LATIN, letters_by_script, main_script

OTHER_SCRIPT, OTHER_LANGUAGE = "unsupported script", "unsupported language"

# The share of a text's letters that gives it to a language with a script of its own. Writers of such languages mix in
# many English words, and its members have learnt to read them.
_OWN_SCRIPT_SHARE = 0.2
# Log-odds above which a whole text is taken to be in one language. Higher finds more mixed comments and costs time.
_SURE = 4.0
# Log-odds from which a text is called foreign. Lower skips more short foreign text, and more of ours. It was chosen on
# the evaluation dev sets, since the held-out rows hold too many comments that are in fact foreign.
_SURELY_FOREIGN = 3.2
_MAYBE_FOREIGN = (
    -1.0
)  # the same, for a weak flag. Lower withholds more wrong flags on foreign text, and more right ones.
_STRETCH_SURE = 1.0  # the log-odds that a stretch must reach as a whole
_WORD_EVIDENCE = 3.0  # the most log-odds that one word counts for
_BENEFIT_OF_DOUBT = 0.7  # added to each word's, so that names and words that many languages share stay in a stretch
_SWITCH, _SWITCH_AT_STOP = 3.0, 0.5  # what it costs to begin or end a stretch inside a sentence, and at its end
_SHORTEST_STRETCH, _STRETCH_EVIDENCE = 3, 3.0  # words, and their summed log-odds
_WORD = re.compile(r"[\w']+")


class Reading(NamedTuple):
    main: str  # a language, OTHER_SCRIPT or OTHER_LANGUAGE
    stretches: Sequence[tuple[str, str]] = ()  # parts to judge by themselves as well, each with its language


def best_stretches(words: Sequence[str], evidence: Sequence[float]) -> list[tuple[int, int]]:
    """The spans of words with the highest total evidence, less a cost for each start and end (Viterbi)."""
    outside, inside, start = 0.0, 0.0, 0
    closed: tuple[tuple[int, int], ...] = ()  # the best spans so far if this word is outside one, and if it is inside
    before: tuple[tuple[int, int], ...] = ()
    for index, weight in enumerate(evidence):
        cost = _SWITCH_AT_STOP if index and words[index - 1][-1] in ".!?," else _SWITCH
        if inside - cost > outside:
            outside, closed = inside - cost, (*before, (start, index))
        elif outside - cost > inside:
            inside, before, start = outside - cost, closed, index
        inside += weight
    return list((*before, (start, len(words))) if inside > outside else closed)


def _identifier(folder: Folder) -> NgramModel | None:
    """An ensemble with no identifier of its own uses the default ensemble's, if that knows all its languages."""
    owner = folder if folder.manifest.identifier else Folder.shipped_default()
    known = folder.manifest.scripts.items() <= owner.manifest.scripts.items()
    return NgramModel.load(owner, owner.manifest.identifier) if known and owner.manifest.identifier else None


class Languages:
    """A script that only one language uses decides by itself. Within a script, two linear models on n-grams decide.

    With `forced`, every text that is in a script of the ensemble's, or in Latin letters, gets that language.
    """

    def __init__(self, folder: Folder, forced: str | None) -> None:
        manifest = folder.manifest
        self.forced, self.scripts, self.routed = forced, manifest.scripts, manifest.routed
        self.langs = list(manifest.scripts)
        self.own_scripts = set(manifest.scripts.values()) - {LATIN}
        self.router = NgramModel.load(folder, manifest.router) if manifest.router and not forced else None
        self.identifier = None if forced else _identifier(folder)

    def _script(self, words: str) -> tuple[str, bool]:
        """The script that a text counts as being in, and whether it has letters of any other."""
        letters = None if words.isascii() else letters_by_script(words)
        if not letters:
            return LATIN, False
        readable = sum(letters[script] for script in (LATIN, *self.own_scripts))
        own = max(self.own_scripts, key=letters.__getitem__, default=LATIN)
        other = letters.total() - readable
        if other > max(readable, 1):  # the one letter of ¯\_(ツ)_/¯ is not a language
            return OTHER_SCRIPT, readable > 0
        share = _OWN_SCRIPT_SHARE if LATIN in self.scripts.values() else 0
        return own if letters[own] > share * readable else LATIN, len(letters) > 1

    def _probabilities(self, texts: Sequence[str], scripts: Sequence[str]) -> np.ndarray:
        """Each text's probability of being in each of our languages. What is missing from a row's sum is foreign."""
        possible = np.array([[self.scripts[lang] == script for lang in self.langs] for script in scripts], float)
        shares = possible.reshape(len(texts), len(self.langs))
        if self.router and (rows := np.flatnonzero(shares.sum(1) > 1).tolist()):
            columns = [self.langs.index(lang) for lang in self.routed]
            shares[np.ix_(rows, columns)] *= softmax(self.router.of_texts([texts[row] for row in rows]))
        shares /= np.maximum(shares.sum(1, keepdims=True), 1e-12)
        if self.identifier and (latin := [row for row, script in enumerate(scripts) if script == LATIN]):
            shares[latin] *= softmax(self.identifier.of_texts([texts[row] for row in latin]))[:, :1]
        return shares

    def _stretches(self, texts: Sequence[str], mains: Sequence[str]) -> list[list[tuple[str, str]]]:
        split = [text.split() for text in texts]
        distinct = list({word: None for words in split for word in words})
        scripts = [LATIN if word.isascii() else main_script(word) for word in distinct]
        evidence = log_odds(self._probabilities(distinct, scripts)).clip(-_WORD_EVIDENCE, _WORD_EVIDENCE)
        evidence[[not any(map(str.isalpha, word)) for word in distinct]] = 0
        columns = [dict(zip(distinct, column, strict=True)) for column in evidence.T.tolist()]
        found: list[list[tuple[str, str]]] = []
        for words, main in zip(split, mains, strict=True):
            found.append([])
            for lang, column in zip(self.langs, columns, strict=True):
                weights = [column[word] for word in words]
                # Comments in the other languages mix in words of the first, and their members read them whole.
                if max(weights) <= 0 or (lang == main and lang != self.langs[0]):
                    continue
                for start, end in best_stretches(words, [weight + _BENEFIT_OF_DOUBT for weight in weights]):
                    inside = sum(weights[start:end])
                    apart = (
                        lang != main or sum(weights) - inside < -2 * _STRETCH_EVIDENCE
                    )  # more than a name is left out
                    if apart and _SHORTEST_STRETCH <= end - start < len(words) and inside >= _STRETCH_EVIDENCE:
                        found[-1].append((lang, " ".join(words[start:end])))
        return found

    def may_be_foreign(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text could well be in none of our languages. Punctuation, which looks English, is left out."""
        if not self.identifier:
            return [False] * len(texts)
        bare = [" ".join(_WORD.findall(text)) if self._script(text)[0] == LATIN else "" for text in texts]
        odds = self.identifier.of_texts(bare)[:, 1].tolist()
        return [bool(words) and foreign > _MAYBE_FOREIGN for words, foreign in zip(bare, odds, strict=True)]

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """`texts` are cleaned, and hold only the words that their authors wrote."""
        scripts = [self._script(text) for text in texts]
        if self.forced:
            return [
                Reading(script, [(self.forced, text)] * mixed) if script == OTHER_SCRIPT else Reading(self.forced)
                for text, (script, mixed) in zip(texts, scripts, strict=True)
            ]
        shares = self._probabilities(texts, [script for script, _ in scripts])
        foreign, likeliest = (log_odds(shares.sum(1)) < -_SURELY_FOREIGN).tolist(), shares.argmax(1).tolist()
        plain = (log_odds(shares[:, 0]) > _SURE).tolist()
        mains = [
            script if script == OTHER_SCRIPT else OTHER_LANGUAGE if is_foreign else self.langs[index]
            for (script, _), is_foreign, index in zip(scripts, foreign, likeliest, strict=True)
        ]
        doubtful = [
            row
            for row, (text, (script, mixed)) in enumerate(zip(texts, scripts, strict=True))
            if (mixed or (script == LATIN and not plain[row])) and text.count(" ") >= _SHORTEST_STRETCH
        ]
        readings = [Reading(main) for main in mains]
        stretches = self._stretches([texts[row] for row in doubtful], [mains[row] for row in doubtful])
        found = [(row, *stretch) for row, own in zip(doubtful, stretches, strict=True) for stretch in own]
        # Foreign words that each pass for ours, such as "a", seldom do so together.
        wholes = self._probabilities([words for *_, words in found], [self.scripts[lang] for _, lang, _ in found])
        for (row, lang, words), odds in zip(found, log_odds(wholes), strict=True):
            if odds[self.langs.index(lang)] > _STRETCH_SURE:
                readings[row] = Reading(mains[row], [*readings[row].stretches, (lang, words)])
        return readings
