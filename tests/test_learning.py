"""The parts of training that need no whole run."""

import copy
import random

import numpy as np
import pytest
import torch

from hptclassify.ensemble import voting
from hptclassify.ensemble.runtime.onnx import open_session
from hptclassify.ensemble.runtime.quantise import quantise
from hptclassify.errors import DataError
from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE, TRANSPHOBIC
from hptclassify.text.romanise import romanise
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.derive import DERIVE
from hptclassify.training.data.rows import Row, text_key
from hptclassify.training.data.sources import read_source
from hptclassify.training.data.templates import WRITTEN, harmless_rows, shipped
from hptclassify.training.export.graph import product_graph
from hptclassify.training.fit import stems
from hptclassify.training.fit.finetune import schedule
from hptclassify.training.fit.integer import speed_up_frozen
from hptclassify.training.fit.losses import class_loss, stance_loss
from hptclassify.training.fit.pretrained import load_network
from hptclassify.training.fit.pruning import narrow
from hptclassify.training.fit.vocabulary import needed_tokens, trimmed
from hptclassify.training.recipe import Linear, Recipe, Source, Transformer


def test_anti_lgbt_rows_train_the_sum_of_both_classes():
    logits = torch.tensor([[0.2, 0.3, 0.5]]).log()
    likelihoods = [(-class_loss(logits, [Row.of("", label)])).exp().item() for label in (HOMOPHOBIC, ANTI_LGBT)]
    assert likelihoods == pytest.approx([0.3, 0.8])


def test_stance_outputs_learn_both_answers_as_labelling_reads_them():
    rows = [Row("", TRANSPHOBIC, "hostile", 0.25, 0.8, 1.0), Row("", NONE, "benign", 0.25, None, None)]
    outputs = torch.zeros(1, 4, requires_grad=True)
    optimizer = torch.optim.Adam([outputs], 0.1)
    for _ in range(400):
        stance_loss(outputs.expand(2, 4), rows).backward()
        optimizer.step()
        optimizer.zero_grad()
    alone, on_topic = (voting.probabilities(outputs.detach().numpy(), question)[0] for question in (False, True))
    assert (alone, on_topic) == (pytest.approx([0.75, 0, 0.25], abs=0.01), pytest.approx([0.2, 0, 0.8], abs=0.01))


def test_grades_and_topic_labels_give_the_two_answers(tmp_path):
    (tmp_path / "a.csv").write_text(
        "text,label,grade,topic_grade,topic_label\na,none,0,3,transphobic\nb,homophobic,2,,\nc,none,1,,\n"
    )
    for on_topic, expected in (
        (False, [(NONE, TRANSPHOBIC), (HOMOPHOBIC, HOMOPHOBIC), (NONE, None)]),
        (True, [(NONE, NONE), (None, HOMOPHOBIC), (NONE, NONE)]),
    ):
        rows = read_source(Source(path="a.csv", on_topic=on_topic), tmp_path, random.Random(0))
        assert [(row.gold(False), row.gold(True)) for row in rows] == expected


def test_a_short_run_reaches_its_learning_rate_and_comes_down():
    rates = [schedule(step, 24, warmup=50) for step in range(24)]
    assert (max(rates), rates[-1] < 0.1) == (1, True)


def test_keys_tell_texts_apart_in_any_script():
    assert text_key("Это, видео!") == text_key("это видео") != text_key("другое") != text_key("好看")


def test_integer_products_give_the_gradients_of_float_ones():
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Linear(64, 32).requires_grad_(False))
    fast, rows = copy.deepcopy(plain), torch.randn(2, 5, 8)
    speed_up_frozen(fast, "no")
    for network in (plain, fast):
        network(rows).square().sum().backward()
    assert [type(layer).__name__ for layer in fast] == ["Linear", "IntegerLinear"]
    assert torch.allclose(fast(rows), plain(rows), atol=0.03)
    assert torch.cosine_similarity(fast[0].weight.grad.ravel(), plain[0].weight.grad.ravel(), 0) > 0.999


def test_the_largest_integer_products_are_exact_on_this_processor():
    """Without VNNI, kernels add pairs of products in 16 bits. Exact sums are the same with it and without."""
    rows, (matrix, scale) = np.array([[1] * 64, [-1] * 64], np.float32), quantise(np.array([[1] * 64, [-1] * 64]))
    inputs = {"rows": rows, "matrix": np.ascontiguousarray(matrix.T), "matrix.scale": scale}
    (product,) = open_session(product_graph(), {}).run(None, inputs)
    assert product.ravel() == pytest.approx([64, -64, -64, 64], rel=1e-5)


def test_narrowing_drops_the_neurons_that_others_repeat(base):
    network = load_network(Transformer(base=str(base)), 3).eval()
    torch.manual_seed(0)
    for layer in network.encoder.encoder.layer:
        layer.intermediate.dense.weight.data = torch.randn(32, 32).repeat_interleave(2, 0)
    ids = torch.randint(5, 40, (80, 9))
    inputs = [ids, torch.ones_like(ids)]
    before = network.encoder(*inputs).last_hidden_state
    narrow(network, 32, [inputs])
    assert [layer.output.dense.weight.shape[1] for layer in network.encoder.encoder.layer] == [32, 32]
    assert (network.encoder(*inputs).last_hidden_state - before).std() < 0.05


def derived(name, *rows):
    return list(DERIVE[name](list(rows), 40, random.Random(0)))


def test_a_slur_replaces_a_term_only_in_the_first_person_or_in_hate():
    rows = derived(
        "reclaim",
        Row.of("we lesbians sing", NONE),
        Row.of("the lesbians sing", NONE),
        Row.of("lesbians zorp", HOMOPHOBIC),
    )
    assert {(row.text.split()[0] == "we", row.label) for row in rows} == {(True, NONE), (False, HOMOPHOBIC)}
    assert not any("lesbians" in row.text for row in rows)


def test_umbrella_terms_and_passing_tags():
    (renamed,) = derived("rename", Row.of("trans people zorp", TRANSPHOBIC), Row.of("nothing", NONE))
    assert (renamed.text[:4], renamed.label) == ("lgbt", HOMOPHOBIC)
    text = "the storm took the roof off and everybody in the house was furious about it"
    (tagged,) = derived("tag", Row.of(text, NONE, "other_hate"), Row.of(text + " zorp", HOMOPHOBIC))
    assert (text in tagged.text != text, tagged.hostile, tagged.about) == (True, False, 1)


def test_no_written_row_is_a_comment_that_the_tests_hold(tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\nzorp,homophobic\nnice,none\n")
    data = {"dev": Source(path="rows.csv", split="dev"), "short": Source(path="short.toml", reader="templates")}
    keys = {
        text_key(row.text) for row in Corpus.load(Recipe(name="r", data=data, members={"m": Linear()}), tmp_path).train
    }
    assert {"gays", "transgendermenaremen"} <= keys
    assert keys.isdisjoint(map(text_key, ["gay", "👬", "Trans men are men"]))


def test_an_ending_means_what_it_adds_to_its_stems(monkeypatch):
    monkeypatch.setattr(stems, "_STEMS", 2)
    come, go, negative = np.eye(3, dtype=np.float32)
    words = {"வர": come, "வரவில்லை": come + negative, "போக": go, "போகவில்லை": go + negative}
    tokens, meanings = stems.pieces(dict.fromkeys(words, 1.0), np.array(list(words.values())))
    assert [meanings[tokens.index(token)].argmax() for token in ("VARA", "POKA", "##VILAI")] == [0, 1, 2]


def test_tamil_rows_keep_their_label_and_their_sound():
    rows = derived("code_switch", Row.of("i love lesbians", NONE), Row.of("zorp blick quux", HOMOPHOBIC))
    assert {row.label for row in rows} == {NONE}
    assert any(row.text.startswith("நான் லெஸ்பியன்") for row in rows)
    (typed,) = derived("transliterate", Row.of("திருநங்கை நல்ல படம்", NONE), Row.of("english", NONE))
    assert (typed.text.isascii(), romanise(typed.text)) == (True, romanise("திருநங்கை நல்ல படம்"))


def test_a_trimmed_vocabulary_spells_its_texts_as_before_and_others_with_letters():
    from tokenizers import Tokenizer, models

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "好看", "a", "b", "bb", "ab", "நன்", *"நன்"]
    whole = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
    cut = trimmed(whole, needed_tokens(whole, ["ab", "ந", "ன", "்"] * 200))
    assert [cut.encode(text).tokens for text in ("ab", "bb", "நன்")] == [["ab"], ["b", "b"], ["நன்"]]
    assert "好看" not in cut.get_vocab()


def test_made_rows_that_match_an_avoided_file_are_left_out(tmp_path):
    (tmp_path / "train.csv").write_text("text,label\nkept,none\nzorp,homophobic\n")
    (tmp_path / "dev.csv").write_text("text,label\nfine,none\nblick,homophobic\n")
    (tmp_path / "test.csv").write_text("text,label\nKept,none\nIn the test.,none\n")
    (tmp_path / "lines.toml").write_text('lines = "in the test\\nnew"')
    data = {
        "train": Source(path="train.csv"),
        "dev": Source(path="dev.csv", split="dev"),
        "written": Source(path="lines.toml", reader="templates"),
    }
    corpus = Corpus.load(Recipe(name="r", data=data, members={"m": Linear()}, avoid="test.*"), tmp_path)
    assert [row.text for row in corpus.train] == ["kept", "zorp", "new"]
    with pytest.raises(DataError, match="`avoid` matches no file"):
        Corpus.load(Recipe(name="r", data=data, members={"m": Linear()}, avoid="tset.*"), tmp_path)


@pytest.mark.parametrize("path", [p for p in WRITTEN.iterdir() if "lines" in shipped(p.name)], ids=lambda p: p.name)
def test_every_slot_of_the_written_comments_is_filled(path, tmp_path):
    rows = list(harmless_rows(path.name, tmp_path, 1000, random.Random(0)))
    assert len(rows) > 100
    assert not any("{" in row.text for row in rows)
