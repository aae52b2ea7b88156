import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import comments
from running import PATIENCE, free_port, hpt, jsonl, member, start, verdicts, wait_until
from safetensors.numpy import load_file

from hptclassify import Classifier
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.voting import softmax
from hptclassify.errors import DataError, ModelError
from hptclassify.labels import LABELS, VOTES
from hptclassify.training.build import Build
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.fit.finetune import plan_epoch
from hptclassify.training.recipe import load_recipe

FRESH = list(comments("en", 120, seed=1))
TEXTS = [row["text"] for row in FRESH]
ONE_MEMBER = """
[data.en]
path = "en.jsonl"
holdout = 0.3
[forest]
starts = 1
iterations = 0
[members.one]
"""


def build(tmp_path, data, spec, *settings):
    (tmp_path / "one.toml").write_text(
        ONE_MEMBER + "\n".join(f"{key} = {json.dumps(value)}" for key, value in spec.items())
    )
    corpus = Corpus.load(load_recipe(str(tmp_path / "one.toml"), settings), data)
    Build(corpus, tmp_path / "out").run()
    return corpus, tmp_path / "out"


def member_logits(model, name, device):
    return member(Classifier(model, device=device), name).outputs([Segment(text) for text in TEXTS])


def accuracy(labels, rows=FRESH):
    return np.mean([label == row["label"] for label, row in zip(labels, rows, strict=True)])


@pytest.mark.parametrize("vote", VOTES)
def test_a_trained_folder_labels_new_comments(tiny, vote):
    result = hpt("--model", tiny, "--vote", vote, input=jsonl(*TEXTS))
    assert accuracy(verdict["label"] for verdict in verdicts(result.stdout)) > 0.95


def test_the_screen_clears_the_harmless_and_keeps_the_flags(tiny):
    cascade = Classifier(tiny).cascades[False]["en"]
    screen = cascade.loader.screen(entry := cascade.track.screen)
    cleared = 1 - softmax(screen.outputs([Segment(text) for text in TEXTS]))[:, 0] < entry.clears
    harmless = np.array([row["label"] == "none" for row in FRESH])
    assert cleared[harmless].mean() > 0.5
    assert cleared[~harmless].mean() < 0.05


def test_every_member_learns(tiny):
    answers = Classifier(tiny, details=True)(TEXTS)
    for name in ("ngrams", "whole", "shared"):
        assert accuracy(answer.votes[name] for answer in answers) > 0.9


@pytest.mark.parametrize("lang", ["en", "ta", "ta-en"])
def test_the_router_is_trained(tiny, lang):
    assert {verdict.lang for verdict in Classifier(tiny)(row["text"] for row in comments(lang, 30, seed=2))} == {lang}


def test_weights_are_homophobic_recall_on_dev(tiny, recipe, data):
    dev = [row.text for row in Corpus.load(load_recipe(str(recipe)), data).held_out("en") if row.label == 1]
    answers = Classifier(tiny, details=True, lang="en")(dev)
    for name, weight in answers[0].weights.items():
        assert weight == pytest.approx(np.mean([answer.votes[name] == "homophobic" for answer in answers]), abs=1e-4)


def test_the_folder_holds_safe_formats_and_a_card(tiny):
    assert {path.suffix for path in tiny.rglob("*") if path.is_file()} == {".json", ".safetensors", ".onnx", ".md"}
    assert "people to review" in (tiny / "README.md").read_text()
    assert len(list(tiny.glob("tokenizer.*"))) == 1
    assert not any(sys.prefix.encode() in path.read_bytes() for path in tiny.glob("*.onnx"))


@pytest.mark.parametrize("name", ["whole", "shared"])
def test_the_int8_graph_agrees_with_torch(tiny, name):
    fast, plain = (softmax(member_logits(tiny, name, device)) for device in ("cpu", "torch-cpu"))
    assert np.abs(fast - plain).max() < 0.03


def test_a_killed_run_resumes_to_the_same_weights(recipe, data, tmp_path):
    def command(out):
        return (
            "train",
            recipe,
            "--data",
            data,
            "--out",
            tmp_path / out,
            "--only",
            "whole",
            "--set",
            "transformer.epochs=30",
        )

    assert hpt(*command("unbroken")).returncode == 0
    with start(*command("killed")) as process:
        wait_until(lambda: list(tmp_path.glob("killed/checkpoints/*.state")))
        process.kill()
    assert b"resuming at step" in hpt(*command("killed")).stderr
    unbroken, resumed = (
        load_file(next(tmp_path.glob(f"{out}/checkpoints/whole-*.safetensors"))) for out in ("unbroken", "killed")
    )
    assert unbroken.keys() == resumed.keys()
    assert all(np.array_equal(unbroken[name], resumed[name]) for name in unbroken)


def test_training_again_reuses_members_and_gives_the_same_folder(tiny, recipe, data, tmp_path):
    shutil.copytree(tiny / "checkpoints", tmp_path / "checkpoints")
    result = hpt("train", recipe, "--data", data, "--out", tmp_path)
    assert b"steps" not in result.stderr
    assert (tmp_path / "manifest.json").read_bytes() == (tiny / "manifest.json").read_bytes()


def test_two_processes_train_under_accelerate_launch(recipe, data, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        free_port(),
    ]
    command = [*launch, "-m", "hptclassify", "train", recipe, "--data", data, "--out", tmp_path]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(command, capture_output=True, env=environment, timeout=PATIENCE)
    assert result.returncode == 0, result.stderr.decode()
    assert accuracy(answer.votes["whole"] for answer in Classifier(tmp_path, details=True)(TEXTS)) > 0.9


@pytest.mark.parametrize("class_name", ["BertForMaskedLM", "RobertaForMaskedLM"])
def test_adapters_are_stored_alone_and_merged_at_load(make_base, data, tmp_path, class_name):
    import torch

    from hptclassify.training.fit.pretrained import load_network, load_tokenizer

    base = make_base(class_name)
    spec = {
        "base": str(base),
        "adapter_rank": 4,
        "adapter_layers": 1,
        "learning_rate": 0.01,
        "warmup_steps": 1,
        "epochs": 15,
    }
    corpus, out = build(tmp_path, data, spec)
    stored = load_file(next(out.glob("one.*.safetensors")))
    assert all(".layer.1." in name and ".lora_" in name for name in stored if not name.startswith("head."))

    spec = corpus.recipe.members["one"]
    network, tokenizer = load_network(spec, 3).eval(), load_tokenizer(spec)
    network.load_state_dict({name: torch.from_numpy(tensor) for name, tensor in stored.items()}, strict=False)
    inputs = [torch.tensor([tokenizer.encode(" ".join(text.split())).ids]) for text in TEXTS]
    unmerged = torch.cat([network(ids, torch.ones_like(ids)) for ids in inputs]).softmax(1).detach().numpy()
    assert np.abs(softmax(member_logits(out, "one", "cpu")) - unmerged).max() < 0.05

    (base / "model.safetensors").write_bytes(b"changed")
    with pytest.raises(ModelError, match="adapters were trained on"):
        Classifier(out)


def test_a_member_learns_with_narrower_layers(base, data, tmp_path):
    spec = {"base": str(base), "learning_rate": 0.003, "warmup_steps": 5, "batch_size": 16, "keep": "last"}
    _, out = build(tmp_path, data, spec | {"epochs": 12, "feed_forward": 16})
    stored = load_file(next(out.glob("one.*.safetensors")))
    assert stored["encoder.encoder.layer.0.intermediate.dense.bias"].shape == (16,)
    for device in ("cpu", "torch-cpu"):
        assert accuracy(LABELS[label] for label in member_logits(out, "one", device).argmax(1)) > 0.9


@pytest.mark.parametrize("kind", ["embeddings", "adapter_rank"])
def test_a_graft_lets_an_english_encoder_read_tamil(make_base, base, data, tmp_path, monkeypatch, kind):
    from hptclassify.training.fit import graft

    monkeypatch.setattr(graft, "_TAMIL_WORDS", 200)
    monkeypatch.setattr(graft, "_NEIGHBOURS", 3)
    spec = {"base": str(base), "graft": str(make_base("BertModel")), "langs": ["en", "ta", "ta-en"], "keep": "last"}
    spec |= {"learning_rate": 0.01 if kind == "adapter_rank" else 0.003, "warmup_steps": 5, "epochs": 8}
    tamil_data = [f'data.{lang}={{path="{lang}.jsonl", lang="{lang}", holdout=0.3}}' for lang in ("ta", "ta-en")]
    _, out = build(tmp_path, data, spec | {kind: [str(base)] if kind == "embeddings" else 8}, *tamil_data)
    segments = [Segment("நல்ல படம் zorp", "ta"), Segment("nalla padam zorp", "ta-en"), Segment("nalla padam zorp", "en")]
    fast, plain = (member(Classifier(out, device=device), "one") for device in ("cpu", "torch-cpu"))
    tamil, romanised, english = fast.tokens(segments)
    assert tamil == romanised != english
    assert 1 not in tamil  # the unknown token
    assert fast.outputs(segments)[:2].argmax(1).tolist() == plain.outputs(segments)[:2].argmax(1).tolist() == [1, 1]


def test_albert_trains_and_exports(make_base, data, tmp_path):
    base = make_base("AlbertModel", embedding_size=16)
    spec = {
        "base": str(base),
        "pooling": "first",
        "learning_rate": 0.005,
        "warmup_steps": 5,
        "epochs": 12,
        "batch_size": 16,
    }
    _, out = build(tmp_path, data, spec)
    fast, plain = (member_logits(out, "one", device).argmax(1) for device in ("cpu", "torch-cpu"))
    assert accuracy(LABELS[label] for label in fast) > 0.7
    assert (fast == plain).mean() > 0.97


def test_a_tamil_tokenizer_keeps_vowel_marks(tmp_path):
    import transformers

    from hptclassify.training.fit.pretrained import load_tokenizer
    from hptclassify.training.recipe import Transformer

    pieces = ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]", "▁", *dict.fromkeys("நன்றி")]
    transformers.AlbertTokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").touch()
    tokens = load_tokenizer(Transformer(base=str(tmp_path), langs=("ta",))).encode("நன்றி").tokens
    assert "".join(tokens[1:-1]) == "▁நன்றி"


def test_a_frozen_classifier_votes_with_its_own_labels(make_base, data, tmp_path):
    from transformers import pipeline

    base = make_base("BertForSequenceClassification", id2label={0: "ok", 1: "rude", 2: "hate"}, initializer_range=0.5)
    ngrams = [f'members.{name}={{kind="linear", bits=12}}' for name in "ab"]  # the random model alone would be refused
    _, out = build(tmp_path, data, {"kind": "frozen", "base": str(base), "hostile": ["rude", "hate"]}, *ngrams)
    expected = [
        next(s["score"] for s in scores if s["label"] == "ok")
        for scores in pipeline("text-classification", str(base))(TEXTS, top_k=None)
    ]
    assert softmax(member_logits(out, "one", "cpu"))[:, 0] == pytest.approx(expected, abs=1e-4)
    with pytest.raises(ModelError, match="has the labels ok, rude, hate"):
        build(tmp_path, data, {"kind": "frozen", "base": str(base), "hostile": ["toxic"]})


def test_a_frozen_text_to_text_model_votes_by_what_it_would_write(tmp_path):
    import torch
    import transformers

    from hptclassify.ensemble.manifest import FrozenEntry
    from hptclassify.ensemble.members.frozen import FrozenMember

    torch.manual_seed(0)
    tokenizer = transformers.ByT5Tokenizer()
    config = transformers.T5Config(
        vocab_size=384, d_model=32, d_kv=8, d_ff=32, num_layers=1, num_heads=2, dropout_rate=0, decoder_start_token_id=0
    )
    model = transformers.T5ForConditionalGeneration(config)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    inputs, labels = (
        tokenizer(["zorp", "nice"], return_tensors="pt"),
        tokenizer(["bad", "not"], return_tensors="pt").input_ids,
    )
    for _ in range(80):
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    frozen = FrozenMember(FrozenEntry("raw", str(tmp_path), ("bad",), ("not",), 64), "cpu")
    assert frozen.outputs([Segment("zorp"), Segment("nice")]).argmax(1).tolist() == [1, 0]


def test_a_model_no_better_than_a_constant_answer_is_not_written(tmp_path):
    rows = ({"text": f"the video {index}", "label": "none" if index % 3 else "anti_lgbt"} for index in range(300))
    (tmp_path / "en.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.raises(DataError, match="no better than a constant answer"):
        build(tmp_path, tmp_path, {"kind": "linear", "chars": [9, 9], "words": 1})
    assert not (tmp_path / "out/manifest.json").exists()


def test_a_refitted_member_learns_the_held_out_rows_and_leaves_no_file_behind(data, tmp_path):
    names = []
    for refit in (False, True):
        _, out = build(tmp_path, data, {"kind": "linear", "bits": 12, "refit": refit})
        names += [path.name for path in out.glob("one.*")]
    assert len(names) == len(set(names)) == 2


def test_another_readme_is_never_replaced(recipe, data, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert hpt("train", recipe, "--data", data, "--out", tmp_path).returncode == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"README.md": "mine"}


def test_one_member_learns_both_answers(base, tmp_path):
    def graded(row):  # here "blick" is hostile only under a post on the topic
        only = row["label"] == "transphobic"
        return row | {
            "label": "none" if only else row["label"],
            "grade": 3 * (row["label"] == "homophobic"),
            "topic_label": row["label"],
            "topic_grade": 3 * (row["label"] != "none"),
        }

    (tmp_path / "en.jsonl").write_text("".join(json.dumps(graded(row)) + "\n" for row in comments("en", 300)))
    spec = {"base": str(base), "learning_rate": 0.003, "epochs": 15, "batch_size": 16, "keep": "last"}
    _, out = build(tmp_path, tmp_path, spec, "on_topic=true", "screen={width=32, epochs=30}")
    for vote in VOTES:
        assert accuracy((v.label for v in Classifier(out, vote=vote)(TEXTS)), map(graded, FRESH)) > 0.9
        assert accuracy(v.label for v in Classifier(out, vote=vote, on_topic=True)(TEXTS)) > 0.9


def test_an_ensemble_declares_languages_of_its_own(tmp_path):
    greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωϝχυζ")
    for name, lang, table in (("en", "en", greek), ("other", "ta-en", {})):
        (tmp_path / f"{name}.jsonl").write_text(
            "".join(json.dumps(row | {"text": row["text"].translate(table)}) + "\n" for row in comments(lang, 200))
        )
    settings = ("data.en.lang=el", 'data.other={path="other.jsonl", lang="es", holdout=0.3}')
    _, out = build(tmp_path, tmp_path, {"kind": "linear", "bits": 12, "langs": ["el", "es"]}, *settings)
    said = Classifier(out)(["the video was zorp today".translate(greek), "semma padam blick nanba", "நல்ல படம்"])
    assert [(verdict.lang, verdict.label) for verdict in said] == [
        ("el", "homophobic"),
        ("es", "transphobic"),
        (None, None),
    ]
    assert verdicts(hpt("--model", out, "--lang", "el", input=jsonl("a")).stdout)[0]["lang"] == "el"


def test_comments_cut_in_mid_emoji_can_be_trained_on(tmp_path):
    rows = (row | {"text": row["text"] + " \ud83d"} for row in comments("en", 200))
    (tmp_path / "en.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    _, out = build(tmp_path, tmp_path, {"kind": "linear", "bits": 12})
    assert accuracy(verdict.label for verdict in Classifier(out)(TEXTS)) > 0.9


def test_a_missing_base_model_is_named_and_never_replaced(recipe, base, data, tmp_path):
    result = hpt("train", recipe, "--data", data, "--out", tmp_path, "--base", f"{base}=nobody/nothing")
    assert result.returncode == 69
    assert b"nobody/nothing" in result.stderr
    assert not (tmp_path / "manifest.json").exists()


def test_rates_decide_how_often_a_row_is_shown():
    shown = [row for epoch in range(4) for batch in plan_epoch([2, 1, 0.25], [5, 5, 5], 2, 0, epoch) for row in batch]
    assert np.bincount(shown).tolist() == [8, 4, 1]


def test_the_flattened_forest_predicts_as_xgboost_does():
    from hptclassify.training.tune.forest import flatten, grow

    rng = np.random.default_rng(0)
    probabilities = softmax(rng.normal(size=(300, 4, 3)))
    features = probabilities.reshape(300, -1).astype(np.float32)
    booster = grow(features, probabilities.mean(1).argmax(1), 0, trees=7, max_depth=4, subsample=0.7, balance=0.5)
    assert flatten(booster).predict(probabilities) == pytest.approx(booster.inplace_predict(features), abs=1e-5)
