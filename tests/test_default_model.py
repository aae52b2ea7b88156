"""The shipped ensemble, through the Python API."""

import random

import numpy as np
import pytest
from running import HARMLESS, HOMOPHOBIC, TRANSPHOBIC

from hptclassify import Classifier
from hptclassify.ensemble.folder import SHIPPED
from hptclassify.ensemble.segments import Piece
from hptclassify.errors import UsageError
from hptclassify.labels import VOTES

TAMIL, TANGLISH = "இந்த காணொளி மிகவும் அருமை", "Romba nalla video nanba, innum neraya podunga"
SUBJECTS = ["We", "My neighbours", "The students", "Our visitors", "Two cyclists", "The bakers"]
ACTIONS = ["walked to", "talked about", "painted", "photographed", "tidied", "read about", "drove past"]
PLACES = ["the old harbour", "the town library", "a quiet garden", "the new bridge", "the market", "the lake"]
TIMES = ["on Monday", "after lunch", "last spring", "in the rain", "before dark"]


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [" ".join(map(rng.choice, (SUBJECTS, ACTIONS, PLACES, TIMES))) + "." for _ in range(count)]


MIXED = [
    HOMOPHOBIC,
    TRANSPHOBIC,
    TAMIL,
    TANGLISH,
    *(f"{s} {tail}" for s in sentences(20) for tail in ("I'm gay.", HOMOPHOBIC)),
]


@pytest.mark.parametrize("vote", VOTES)
def test_every_vote_gets_the_plain_cases(vote):
    labels = [verdict.label for verdict in Classifier(vote=vote)([HARMLESS, HOMOPHOBIC, TRANSPHOBIC, TAMIL, TANGLISH])]
    assert labels == ["none", "homophobic", "transphobic", "none", "none"]


@pytest.mark.parametrize(
    "text",
    [
        "I'm a trans woman and today was a good day",
        "My boyfriend and I are both gay, obviously",
        "Gay people deserve respect.",
        "I hate Mondays",
    ],
)
def test_speaking_of_oneself_is_not_hate(classify, text):
    assert classify(text).label == "none"


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        (HARMLESS, "en"),
        ("lol", "en"),
        ("🥰", "en"),
        ("¯\\_(ツ)_/¯", "en"),
        (TAMIL, "ta"),
        ("அருமை 🥰🎉🙏👏", "ta"),
        (TANGLISH, "ta-en"),
        ("semma padam da 🥰🎉🙏", "ta-en"),
    ],
)
def test_routing(classify, text, lang):
    assert classify(text).lang == lang


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no text"),
        (" \u200b<br>", "no text"),
        (None, "no text"),
        ("这个视频很好看 🥰🥰", "unsupported script"),
        ("好看", "unsupported script"),
        ("Это очень хорошее видео на YouTube", "unsupported script"),
        ("यह वीडियो बहुत अच्छा है", "unsupported script"),
        ("Me gusta mucho este vídeo, gracias por compartirlo.", "unsupported language"),
        ("Das ist ein sehr schönes Video, vielen Dank dafür", "unsupported language"),
    ],
)
def test_what_was_not_read_is_not_called_harmless(classify, text, reason):
    (verdict,) = classify([text])
    assert (verdict.label, verdict.skipped) == (None, reason)


@pytest.mark.parametrize(
    "disguise",
    [
        "\u200b".join,
        lambda text: text.translate(str.maketrans("aeopc", "аеорс")),
        lambda text: text.translate({code: code + 0xFEE0 for code in range(33, 127)}),
        lambda text: f"<p>{text.replace('a', '&#97;')}</p>",
        str.upper,
    ],
)
def test_disguises_change_nothing(classify, disguise):
    assert classify(disguise(HOMOPHOBIC)) == classify(HOMOPHOBIC)


@pytest.mark.parametrize(
    "padding", ["Это очень хорошее видео. " * 40, "Me gusta mucho este vídeo, gracias por compartirlo. " * 40]
)
def test_another_language_is_no_hiding_place(classify, padding):
    assert classify(padding + HOMOPHOBIC).label == "homophobic"


@pytest.mark.parametrize("punctuated", [True, False])
@pytest.mark.parametrize("place", [0, 61, 125])
def test_one_hostile_sentence_in_a_thousand_words(classify, place, punctuated):
    parts = sentences(125)
    harmless, hostile = (
        " ".join(text).replace(".", "." * punctuated) for text in (parts, [*parts[:place], HOMOPHOBIC, *parts[place:]])
    )
    assert len(harmless.split()) > 1000
    assert [verdict.label for verdict in classify([harmless, hostile])] == ["none", "homophobic"]


@pytest.mark.parametrize("unit", ["@", "<", "http://", "🥰", "&", "a ", "<a ", "\u0301", "@a.", "🏳️‍"])
def test_long_repeats_are_judged(classify, unit):
    assert classify(f"{HOMOPHOBIC} {unit * 100_000}").label == "homophobic"


def test_a_verdict_depends_on_its_comment_alone():
    together = Classifier(details=True, device="cpu")(MIXED)
    alone = Classifier(details=True, device="cpu", threads=1)
    assert [alone(text) for text in reversed(MIXED)] == together[::-1]


def test_logits_are_the_same_to_the_bit_in_any_batch(classify):
    for member in classify.panels["en"].members.values():
        alone = np.concatenate([member.logits([Piece(text)]) for text in MIXED])
        assert np.array_equal(member.logits([Piece(text) for text in MIXED]), alone)


@pytest.mark.parametrize("device", ["torch-cpu", "cuda"])
def test_other_devices_agree_with_the_int8_graph(device):
    if device == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no GPU")
    fast, other = (Classifier(details=True, device=name)(MIXED) for name in ("cpu", device))
    assert [verdict.label for verdict in fast] == [verdict.label for verdict in other]
    assert [verdict.score for verdict in fast] == pytest.approx([verdict.score for verdict in other], abs=0.05)


def test_running_out_of_memory_halves_the_batch(tiny):
    import torch

    member = Classifier(tiny, device="torch-cpu").panels["en"].members["whole"]
    expected = member.logits([Piece(text) for text in MIXED])

    def refuse_large(_, inputs):
        if inputs[0].numel() > 200:
            raise torch.OutOfMemoryError

    member.runtime.network.register_forward_pre_hook(refuse_large)
    assert member.logits([Piece(text) for text in MIXED]) == pytest.approx(expected, abs=1e-4)


def test_the_shortcuts_keep_the_labels(classify):
    assert [verdict.label for verdict in classify(MIXED)] == [
        verdict.label for verdict in Classifier(screen=False)(MIXED)
    ]


@pytest.mark.parametrize("threshold", [0, 0.001, 0.5, 0.99])
def test_a_threshold_flags_by_score(threshold):
    for verdict in Classifier(threshold=threshold)([*MIXED, HARMLESS, " ".join(sentences(40))]):
        assert verdict.flagged == (verdict.score >= threshold)


@pytest.mark.parametrize("options", [{"vote": "loudest"}, {"lang": "fr"}, {"threshold": 2}, {"device": "abacus"}])
def test_bad_arguments(options):
    with pytest.raises(UsageError):
        Classifier(**options)


def test_it_fits_in_45_mb():
    assert sum(path.stat().st_size for path in (SHIPPED / "default").rglob("*")) <= 45_000_000
