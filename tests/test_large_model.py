"""The shipped `large` ensemble, as far as it goes without its base models."""

import os

from running import HARMLESS, hpt, jsonl, verdicts

from hptclassify.ensemble.folder import SHIPPED, Folder


def offline(tmp_path):
    return os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}


def test_without_a_network_it_says_how_to_get_the_base_models(tmp_path):
    result = hpt("--model", "large", input=jsonl(HARMLESS), env=offline(tmp_path))
    assert (result.returncode, result.stdout) == (69, b"")
    assert b"hf download FacebookAI/roberta-base" in result.stderr


def test_tamil_and_info_need_no_base_model(tmp_path):
    result = hpt("--model", "large", "--lang", "ta", input=jsonl("இந்த காணொளி மிகவும் அருமை"), env=offline(tmp_path))
    assert [verdict["label"] for verdict in verdicts(result.stdout)] == ["none"]
    assert b"unitary/toxic-bert" in hpt("info", "--model", "large", env=offline(tmp_path)).stdout


def test_it_ships_small_adapters_only():
    folder = Folder.open("large")
    for seat in folder.manifest.tracks["en"].seats:
        assert folder.file(folder.manifest.members[seat.member].weights).stat().st_size < 4_000_000


def test_the_shipped_ensembles_fit_in_60_mb():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) <= 60_000_000
