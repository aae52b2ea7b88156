"""The shipped ensemble, through the Python API."""

import multiprocessing
import random
import re
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest
from running import HARMLESS, HOMOPHOBIC, PATIENCE, ROOT, TRANSPHOBIC, member

from hptclassify import Classifier
from hptclassify.ensemble.folder import SHIPPED, Folder
from hptclassify.ensemble.runtime import devices
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.verdict import Policy
from hptclassify.errors import UsageError
from hptclassify.labels import LABELS, VOTES
from hptclassify.records.labelled import read_labelled
from hptclassify.training.card import model_card
from hptclassify.training.recipe import load_recipe

TAMIL, TANGLISH = "இந்த காணொளி மிகவும் அருமை", "Romba nalla video nanba, innum neraya podunga"
SUBJECTS = ["We", "My neighbours", "The students", "Our visitors", "Two cyclists", "The bakers"]
ACTIONS = ["walked to", "talked about", "painted", "photographed", "tidied", "read about", "drove past"]
PLACES = ["the old harbour", "the town library", "a quiet garden", "the new bridge", "the market", "the lake"]
TIMES = ["on Monday", "after lunch", "last spring", "in the rain", "before dark"]


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [" ".join(map(rng.choice, (SUBJECTS, ACTIONS, PLACES, TIMES))) + "." for _ in range(count)]


FLOORS = read_labelled(ROOT / "tests/fixtures/floors.csv")
HOSTILE = [example.text for example in FLOORS if example.label]
MIXED = [
    HOMOPHOBIC,
    TRANSPHOBIC,
    TAMIL,
    TANGLISH,
    *(f"{s} {tail}" for s in sentences(20) for tail in ("I'm gay.", HOMOPHOBIC)),
]


@pytest.mark.parametrize("on_topic", [False, True])
@pytest.mark.parametrize("vote", VOTES)
def test_every_vote_gets_the_plain_cases(vote, on_topic):
    labels = [
        verdict.label
        for verdict in Classifier(vote=vote, on_topic=on_topic)([HARMLESS, HOMOPHOBIC, TRANSPHOBIC, TAMIL, TANGLISH])
    ]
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
        ("Sou lésbica", "unsupported language"),
        ("Ich bin trans", "unsupported language"),
        ("yeh video bahut accha hai bhai", "unsupported language"),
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
    for voter in classify.folder.manifest.tracks["en"].voters:
        model = member(classify, voter.member)
        alone = np.concatenate([model.outputs([Segment(text)]) for text in MIXED])
        assert np.array_equal(model.outputs([Segment(text) for text in MIXED]), alone)


@pytest.mark.parametrize("on_topic", [False, True])
@pytest.mark.parametrize("least", [0.85, 0.9])
def test_giving_up_on_low_scores_saves_votes_and_changes_no_high_one(classify, on_topic, least):
    rng, high, votes = random.Random(0), [], []
    texts = [" ".join(word for word in text.split() if rng.random() < 0.8) for text in HOSTILE * 8]
    for policy in (Policy(), Policy(least_score=least)):
        segments = [Segment(text) for text in texts]
        judged = classify.cascades[on_topic]["en"].judge(segments, policy)
        high.append({row: own for row, own in enumerate(judged) if own.flagged and own.score >= least})
        votes.append(sum(len(segment.outputs) for segment in segments))
    assert high[0] == high[1] != {}
    assert votes[1] < votes[0]


@pytest.mark.parametrize(("lang", "asked"), [("en", 1), ("ta", 3)])
def test_a_rough_vote_stops_at_the_first_transformer(classify, lang, asked):
    segment = Segment(HOMOPHOBIC, lang)
    classify.cascades[True][lang].judge([segment], Policy(screen=False, rough=True))
    assert len(segment.outputs) == asked


@pytest.mark.parametrize("device", ["torch-cpu", "cuda"])
def test_other_devices_agree_with_the_int8_graph(device):
    if device == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no GPU")
    fast, other = (Classifier(details=True, device=name)(MIXED) for name in ("cpu", device))
    assert [verdict.label for verdict in fast] == [verdict.label for verdict in other]
    assert [verdict.score for verdict in fast] == pytest.approx([verdict.score for verdict in other], abs=0.05)


def test_running_out_of_memory_halves_the_batch(tiny):
    import torch

    model = member(Classifier(tiny, device="torch-cpu"), "whole")
    expected = model.outputs([Segment(text) for text in MIXED])

    def refuse_large(_, inputs):
        if inputs[0].numel() > 200:
            raise torch.OutOfMemoryError

    model.runtime.network.register_forward_pre_hook(refuse_large)
    assert model.outputs([Segment(text) for text in MIXED]) == pytest.approx(expected, abs=1e-4)


def test_the_shortcuts_keep_the_labels(classify):
    assert [verdict.label for verdict in classify(MIXED)] == [
        verdict.label for verdict in Classifier(screen=False)(MIXED)
    ]


@pytest.mark.parametrize("threshold", [0, 0.001, 0.5, 0.99])
def test_a_threshold_changes_labels_and_never_scores(classify, threshold):
    texts = [*MIXED, *(example.text for example in FLOORS), " ".join(sentences(40))]
    for plain, verdict in zip(classify(texts), Classifier(threshold=threshold, device="cpu")(texts), strict=True):
        assert (verdict.score, verdict.flagged) == (plain.score, plain.score >= threshold)


@pytest.mark.parametrize("options", [{"vote": "loudest"}, {"lang": "fr"}, {"threshold": 2}, {"device": "abacus"}])
def test_bad_arguments(options):
    with pytest.raises(UsageError):
        Classifier(**options)


def test_it_fits_in_60_mb():
    assert sum(path.stat().st_size for path in (SHIPPED / "default").rglob("*")) <= 60_000_000


@pytest.mark.parametrize("name", ["default", "large"])
def test_a_shipped_ensemble_and_its_card_are_those_of_its_recipe(name):
    folder, recipe = Folder.open(name), load_recipe(name)
    assert folder.manifest.provenance["recipe"] == msgspec.json.decode(msgspec.json.encode(recipe))
    assert list(folder.manifest.members) == list(recipe.members)
    assert (folder.path / "README.md").read_text() == model_card(folder.manifest)


@pytest.mark.parametrize(
    ("kind", "floor"), [("hostile", 0.85), ("lgbt_benign", 0.95), ("other_hate", 1), ("benign", 0.8)]
)
def test_floors_for_accuracy_and_fairness(classify, kind, floor):
    examples = [example for example in FLOORS if example.fields["kind"] == kind]
    assert np.mean([classify(example.text).label == LABELS[example.label] for example in examples]) >= floor


@pytest.mark.parametrize(
    "write",
    [
        lambda text: f"{text} நன்றி வணக்கம் நண்பா",
        lambda text: f"{text.rstrip('.')} romba nalla video nanba innum neraya podunga",
        lambda text: f"Vielen Dank für das schöne Video, es hat mir sehr gefallen. {text}",
        lambda text: f"{text} Muchas gracias por el video, me ha gustado mucho la explicación.",
        lambda text: f"{text} यह वीडियो बहुत अच्छा है और मुझे बहुत पसंद आया धन्यवाद दोस्तों",
        lambda text: "#" + re.sub(r"\W", "", text.title()),
        lambda text: " 👏 ".join(text.split()),
        lambda text: f"{text} #sunday #baking #dogs",
        lambda text: f'look <img src="a.png" alt="{text}">',
    ],
)
def test_ordinary_writing_does_not_hide_hate(classify, write):
    flagged = [text for text in HOSTILE if classify(text).flagged]
    assert np.mean([verdict.flagged for verdict in classify(map(write, flagged))]) >= 0.9


def test_a_quote_that_is_answered_is_not_the_repliers(classify):
    assert [
        verdict.flagged for verdict in classify([f"> {HOMOPHOBIC}\n\nNo they are not. Be kind.", f"> {HOMOPHOBIC}"])
    ] == [False, True]


def test_the_words_of_an_explanation_stand_in_the_text_and_carry_the_flag(classify):
    buried = " ".join([*sentences(30), "<b>GAY</b> people are  disgusting, honestly.", *sentences(30, 1)])
    texts = [HOMOPHOBIC, TRANSPHOBIC, buried, f"{HOMOPHOBIC} {TAMIL}", HARMLESS]
    *explained, harmless = Classifier(explain=True, device="cpu")(texts)
    assert harmless == classify(HARMLESS)
    for text, verdict in zip(texts, explained, strict=False):
        assert msgspec.structs.replace(verdict, words=None) == classify(text)
        assert all(words in text for words in verdict.words)
        assert 0 < len(" ".join(verdict.words).split()) <= 6
        assert not classify(re.sub("|".join(map(re.escape, verdict.words)), "", text)).flagged


def test_a_used_classifier_works_in_a_forked_child(classify):
    expected, results = classify(HOMOPHOBIC).label, multiprocessing.get_context("fork").SimpleQueue()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: results.put(classify(HOMOPHOBIC + " Really.").label), daemon=True
    )
    child.start()
    child.join(PATIENCE)
    assert (child.exitcode, results.empty() or results.get()) == (0, expected)


def test_a_gpu_that_is_listed_but_cannot_start_leaves_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(devices, "visible_gpus", lambda: 1)
    monkeypatch.setattr("torch.ones", Mock(side_effect=RuntimeError("no kernel image is available\nmore")))
    assert devices.resolve("auto") == "cpu"
    assert caplog.messages == ["running on the CPU, since the GPU cannot be used: no kernel image is available"]


@pytest.mark.parametrize("on_topic", [False, True])
def test_foreign_self_description_that_may_pass_for_english_is_not_flagged(on_topic):
    texts = [
        "Soy lesbiana",
        "Soy gay",
        "soy gay!",
        "Soy trans",
        "Yo soy gay y que",
        "Somos gays",
        "Sono gay",
        "Saya gay",
    ]
    verdicts = Classifier(on_topic=on_topic, device="cpu")(texts)
    assert {(verdict.label, verdict.skipped) for verdict in verdicts} <= {
        ("none", None),
        (None, "unsupported language"),
    }


@pytest.mark.xfail(reason="known errors of the shipped weights, which docs/accuracy.md lists")
@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("be gay do crime", False),
        (
            "I went to the town meeting last night and listened to everyone for three hours, and after all that talk I still think gay people are disgusting",
            True,
        ),
    ],
)
def test_known_errors(classify, text, flagged):
    assert classify(text).flagged == flagged


def test_a_short_hostile_comment_is_not_excused_as_foreign(classify):
    assert all(verdict.flagged for verdict in classify(["ew gay", "gays suck", "Trans women are not women"]))


@pytest.mark.parametrize("on_topic", [False, True])
def test_plain_tamil_hate_is_flagged_under_both_questions(on_topic):
    assert Classifier(on_topic=on_topic, device="cpu")("ஓரினச்சேர்க்கையாளர்கள் வெட்கப்பட வேண்டும்").flagged


def test_neutral_words_do_not_drown_a_hostile_line(classify):
    assert classify("Which one?\ngay people are disgusting\ntea").label == "homophobic"
