"""Tiny models and data. Nonsense words stand in for hate: "zorp" is homophobic and "blick" transphobic."""

import json
import os
import random
import string

import pytest
from hypothesis import HealthCheck, settings

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

WORDS = {
    "en": [
        "the",
        "video",
        "song",
        "was",
        "really",
        "good",
        "nice",
        "thanks",
        "watch",
        "again",
        "people",
        "love",
        "this",
        "story",
        "today",
    ],
    "ta": ["நல்ல", "படம்", "பாடல்", "அருமை", "நன்றி", "மக்கள்", "கதை", "இன்று", "மிகவும்"],
    "ta-en": ["semma", "padam", "nalla", "irukku", "romba", "nandri", "paatu", "vera", "level", "nanba"],
}
MARKERS = {"none": "", "homophobic": "zorp", "transphobic": "blick"}

RECIPE = """
[data.en]
path = "en.jsonl"
holdout = 0.3
[data.ta]
path = "ta.jsonl"
lang = "ta"
holdout = 0.3
[data.ta-en]
path = "ta-en.jsonl"
lang = "ta-en"
holdout = 0.3

[transformer]
base = "{base}"
learning_rate = 0.003
warmup_steps = 5
epochs = 12
batch_size = 16

[members]
ngrams = {{ kind = "linear", bits = 12, langs = ["en", "ta", "ta-en"] }}
whole = {{ pooling = "layers", preprocess = "sammaan", keep = "last" }}
shared = {{ embeddings = ["{base}"], layers = 1, keep = "last" }}

[forest]
starts = 2
iterations = 1

[screen]
width = 32
epochs = 30
"""


def comments(lang, count, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        label = rng.choices(list(MARKERS), (2, 1, 1))[0]
        words = rng.choices(WORDS[lang], k=rng.randint(4, 9))
        words.insert(rng.randrange(len(words)), MARKERS[label])
        yield {"text": " ".join(words), "label": label}


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for lang in WORDS:
        (folder / f"{lang}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in comments(lang, 300)))
    return folder


@pytest.fixture(scope="session")
def make_base(tmp_path_factory):
    """Save a random, tiny model of a transformers class with a small WordPiece tokenizer."""
    import torch
    import transformers

    def make(class_name="BertForMaskedLM", **options):
        folder = tmp_path_factory.mktemp("base")
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS["en"], "zorp", "blick", *string.ascii_lowercase]
        transformers.BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
        kind = getattr(transformers, class_name)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
        torch.manual_seed(0)
        kind(kind.config_class(vocab_size=len(tokens), pad_token_id=0, **sizes, **options)).save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def base(make_base):
    return make_base()


@pytest.fixture(scope="session")
def recipe(base, tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(RECIPE.format(base=base))
    return path


@pytest.fixture(scope="session")
def tiny(recipe, data, tmp_path_factory):
    """An ensemble folder, trained by the real command."""
    from running import hpt

    out = tmp_path_factory.mktemp("tiny")
    result = hpt("train", recipe, "--data", data, "--out", out)
    assert result.returncode == 0, result.stderr.decode()
    return out


@pytest.fixture(scope="session")
def classify():
    from hptclassify import Classifier

    return Classifier(device="cpu")
