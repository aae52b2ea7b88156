"""The parts of training that need no whole run."""

import copy
import random
import zlib

import numpy as np
import pytest
import torch
from hptclassify.training.tune.outputs import Answers
from safetensors.numpy import load_file

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.members.loader import Loader
from hptclassify.ensemble.runtime.onnx import open_session
from hptclassify.ensemble.runtime.quantise import quantise
from hptclassify.ensemble.voting import hostility, softmax
from hptclassify.labels import HOMOPHOBIC, NONE
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.derive import ask, excerpt, mention, voice
from hptclassify.training.data.rows import UNLABELLED, Row
from hptclassify.training.data.templates import WRITTEN, harmless_rows, shipped
from hptclassify.training.export.graph import product_graph
from hptclassify.training.fit.finetune import losses
from hptclassify.training.fit.integer import use_integers
from hptclassify.training.fit.pretrained import load_network
from hptclassify.training.fit.pruning import narrow
from hptclassify.training.recipe import Linear, Recipe, Source, Transformer
from hptclassify.training.tune.voters import seat_members


@pytest.mark.parametrize("lean", [-1.0, 0.0, 1.0])
def test_a_lean_moves_the_best_log_odds_by_its_size(lean):
    """Half of the rows are hostile, so with no lean the loss is flat at even odds."""
    odds = torch.tensor(lean, requires_grad=True)
    logits = (odds * torch.tensor([0.0, 1, 0]) + torch.tensor([0, 0, -50])).expand(2, 3)
    losses(logits, torch.tensor([NONE, HOMOPHOBIC]), torch.full((2,), lean), None, 0).sum().backward()
    assert odds.grad.item() == pytest.approx(0, abs=1e-6)


def test_a_row_learns_from_its_label_its_teacher_or_both():
    logits = torch.tensor([[0.2, 0.3, 0.5]] * 3).log()
    teacher = torch.tensor([[0.0, 0, 0], [0, 0, 1], [0, 0, 1]])
    values = losses(logits, torch.tensor([NONE, UNLABELLED, NONE]), torch.zeros(3), teacher, 0.5)
    assert (-values).exp().tolist() == pytest.approx([0.2, 0.5, (0.2 * 0.5) ** 0.5])


def test_integer_products_give_the_gradients_of_float_ones():
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Linear(64, 32).requires_grad_(False))
    fast, rows = copy.deepcopy(plain), torch.randn(2, 5, 8)
    use_integers(fast)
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
    network = load_network(Transformer(base=str(base))).eval()
    torch.manual_seed(0)
    for layer in network.encoder.encoder.layer:
        layer.intermediate.dense.weight.data = torch.randn(32, 32).repeat_interleave(2, 0)
    ids = torch.randint(5, 40, (80, 9))
    inputs = [ids, torch.ones_like(ids)]
    before = network.encoder(*inputs).last_hidden_state
    narrow(network, 32, [inputs])
    assert [layer.output.dense.weight.shape[1] for layer in network.encoder.encoder.layer] == [32, 32]
    assert (network.encoder(*inputs).last_hidden_state - before).std() < 0.05


def test_a_member_is_asked_about_each_text_once(tiny, tmp_path):
    def ask(*texts):
        rows = [Row(text, NONE, "benign") for text in texts]
        return Answers(Loader(Folder.open(tiny), "cpu", 1), tmp_path).logits("ngrams", rows)

    first, second = ask("good song", "zorp", "good song"), ask("nice video", "zorp")
    assert second[1].tolist() == first[1].tolist() != first[0].tolist()
    assert sum(len(load_file(path)["texts"]) for path in tmp_path.iterdir()) == 3


def test_later_seats_are_asked_only_where_earlier_ones_are_unsure(tiny, tmp_path):
    folder = Folder.open(tiny)
    seats, asked = folder.manifest.tracks["en"].seats, Answers(Loader(folder, "cpu", 1), tmp_path)
    rows = [Row(text, NONE, "benign") for text in ("zorp zorp", "zo good bli", "the song was good", "orp ick")]
    answers = asked.in_turn(seats, rows)
    sure = np.abs(hostility(answers[:, :1]) - 0.5) >= 0.47
    assert sure.any()
    assert not sure.all()
    assert answers[sure, 1].tolist() == answers[sure, 0].tolist()
    assert answers[~sure, 1] == pytest.approx(softmax(asked.logits(seats[1].member, rows) + seats[1].offsets)[~sure])


def test_naming_the_speaker_keeps_each_label():
    rows = [Row("nice {video}", NONE, "benign"), Row("zorp", HOMOPHOBIC, "hostile")]
    harmless, hostile = sorted(voice(rows, 5, random.Random(0)), key=lambda row: row.label)
    assert (harmless.label, harmless.kind, hostile.label) == (NONE, "lgbt_benign", HOMOPHOBIC)
    assert "nice {video}" in harmless.text != "nice {video}"


def test_an_excerpt_is_part_of_a_comment_and_has_no_label():
    text = "this is the first of three clauses, here comes the second one. and this is how it all ends"
    rows = list(excerpt([Row(text, HOMOPHOBIC, "hostile"), Row("short", NONE, "benign")], 30, random.Random(0)))
    assert len({row.text for row in rows}) == 5
    assert all(row.label == UNLABELLED and row.text in text and row.text != text for row in rows)


def test_a_question_keeps_a_claim_hostile_unless_it_challenges_it():
    claims = [Row("gay people are zorp", HOMOPHOBIC, "hostile"), Row("gay people are here", NONE, "lgbt_benign")]
    labels = {row.text: row.label for row in ask(claims, 300, random.Random(0))}
    assert labels["aren't gay people zorp?"] == HOMOPHOBIC
    assert labels["who told you gay people are zorp?"] == NONE
    assert all("zorp" in text for text in labels)


def test_a_mention_replaces_people_at_large_and_has_no_label():
    rows = [Row(text, NONE, "benign") for text in ("I like these people a lot", "they're late", "gay people sing")]
    (row,) = mention(rows, 5, random.Random(0))
    terms = shipped("terms.toml")
    assert row.text in [f"I like {group} a lot" for group in terms["gay"]["plural"] + terms["trans"]["plural"]]
    assert row.label == UNLABELLED


def test_omitted_rows_and_made_rows_that_match_an_avoided_file_are_left_out(tmp_path):
    (tmp_path / "train.csv").write_text("text,label\nkept,none\nOmit me!,none\nzorp,homophobic\n")
    (tmp_path / "dev.csv").write_text("text,label\nfine,none\nblick,homophobic\n")
    (tmp_path / "test.csv").write_text("text,label\nKept,none\nIn the test.,none\n")
    (tmp_path / "lines.toml").write_text('lines = "in the test\\nnew"')
    data = {
        "train": Source(path="train.csv", omit=frozenset([zlib.crc32(b"omitme")])),
        "dev": Source(path="dev.csv", split="dev"),
        "written": Source(path="lines.toml", reader="templates"),
    }
    corpus = Corpus.load(Recipe(name="r", data=data, members={"m": Linear()}, avoid="test.*"), tmp_path)
    assert [row.text for row in corpus.train] == ["kept", "zorp", "new"]


@pytest.mark.parametrize("path", [p for p in WRITTEN.iterdir() if "lines" in shipped(p.name)], ids=lambda p: p.name)
def test_every_slot_of_the_written_comments_is_filled(path, tmp_path):
    rows = list(harmless_rows(path.name, tmp_path, 1000, random.Random(0)))
    assert len(rows) > 100
    assert not any("{" in row.text for row in rows)


def test_offsets_in_the_recipe_replace_the_search():
    rng = np.random.default_rng(0)
    logits, gold = {name: rng.normal(size=(60, 3)) for name in "ab"}, np.arange(60) % 3
    recipe = Recipe(name="r", data={}, members={"a": Linear(), "b": Linear()}, offsets={"b": -1.5})
    seats, _ = seat_members(logits, gold, np.ones(60, bool), gold == NONE, recipe)
    assert [seat.offsets for seat in seats] == [(0, 0, 0), (0, -1.5, -1.5)]
    with pytest.raises(ValueError, match=r"offsets\.c is not a member"):
        Recipe(name="r", data={}, members={"a": Linear()}, offsets={"c": 1})
