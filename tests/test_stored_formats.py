"""What release 0.1.0 wrote still opens. The fixtures were made by that release, from the data in conftest.py."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest
from running import ROOT, hpt, verdicts

from hptclassify.ensemble.folder import Folder
from hptclassify.errors import ModelError

FOLDER, LABELLED = ROOT / "tests/fixtures/format-1", ROOT / "tests/fixtures/labelled-0.1.0.jsonl"


@pytest.mark.parametrize("options", [[], ["--on-topic"]])
def test_a_format_1_folder_gives_the_results_that_it_gave(options):
    again = verdicts(hpt("--model", FOLDER, *options, LABELLED).stdout)
    for old, new in zip(verdicts(LABELLED.read_bytes()), again, strict=True):
        new.pop("model", None)
        assert new == pytest.approx(old, abs=2e-3)


def test_info_says_that_it_has_one_answer():
    assert b"one, which it gives with and without --on-topic" in hpt("info", "--model", FOLDER).stdout


def test_old_output_can_be_summarised_reviewed_and_adapted_to(tmp_path):
    figures = json.loads(hpt("summary", "--json", LABELLED).stdout)
    assert (figures["records"], figures["unread"], figures["broken"]) == (26, 1, 1)
    assert hpt("review", LABELLED, "-o", tmp_path / "queue.csv").returncode == 0
    assert len((tmp_path / "queue.csv").read_text().splitlines()) == 1 + figures["flagged"]
    correction = b'{"text":"the video was zorp today","label":"none"}'
    assert hpt("adapt", "-", "--model", FOLDER, "--out", tmp_path / "new", input=correction).returncode == 0
    assert [
        verdicts(hpt("--model", model, input=correction).stdout)[0]["label"] for model in (FOLDER, tmp_path / "new")
    ] == ["homophobic", "none"]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub that serves the format 1 folder, and the list of the files that are downloaded from it."""
    cache, downloads = tmp_path / "snapshot", []
    cache.mkdir()

    def download(name, file, revision=None):
        downloads.append(file)
        return shutil.copy((FOLDER if name == "someone/ensemble" else tmp_path) / file, cache)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(
        huggingface_hub,
        "try_to_load_from_cache",
        lambda _, file, revision: str(cache / file) if (cache / file).exists() else None,
    )
    return downloads


def test_a_partly_cached_hub_folder_is_completed(hub):
    lost = next(Path(Folder.open("someone/ensemble").path).glob("router.*"))
    lost.unlink()
    hub.clear()
    Folder.open("someone/ensemble")
    assert hub == [lost.name]


def test_a_repository_that_is_not_an_ensemble_costs_one_request(hub):
    with pytest.raises(ModelError):
        Folder.open("someone/other")
    assert hub == ["manifest.json"]
