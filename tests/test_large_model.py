"""The shipped `large` ensemble."""

import os

import pytest
from running import HARMLESS, ROOT, hpt, jsonl, verdicts

from hptclassify.ensemble.folder import Folder
from hptclassify.labels import LABELS
from hptclassify.records.labelled import read_labelled


def offline(tmp_path):
    return os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}


def test_without_a_network_it_says_how_to_get_the_base_models(tmp_path):
    result = hpt("--model", "large", input=jsonl(HARMLESS), env=offline(tmp_path))
    assert (result.returncode, result.stdout) == (69, b"")
    assert b"hf download FacebookAI/roberta-base" in result.stderr


def test_info_needs_no_base_model(tmp_path):
    assert b"FacebookAI/roberta-base" in hpt("info", "--model", "large", env=offline(tmp_path)).stdout


def test_its_base_models_are_pinned():
    adapted = [
        entry for entry in Folder.open("large").manifest.members.values() if getattr(entry, "base_checksum", None)
    ]
    assert {len(entry.base_revision) for entry in adapted} == {40}


def test_it_labels_english():
    examples = read_labelled(ROOT / "tests/fixtures/floors.csv")
    result = hpt(
        "--model",
        "large",
        "--details",
        input=jsonl(*(example.text for example in examples)),
        env=os.environ | {"HF_HUB_OFFLINE": "0"},
    )
    if b"cannot get" in result.stderr:
        pytest.skip("the base model is neither cached nor within reach")
    pairs = list(zip(verdicts(result.stdout), (LABELS[example.label] for example in examples), strict=True))
    assert sum(verdict["label"] == label for verdict, label in pairs) >= 0.9 * len(pairs)
    assert sum(verdict["votes"]["roberta"] == label for verdict, label in pairs) >= 0.85 * len(pairs)
