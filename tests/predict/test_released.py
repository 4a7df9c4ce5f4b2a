"""Model folders that earlier releases wrote, less the pickle, which is tied to its libraries."""

import json
import shutil
from pathlib import Path

import pytest

from crowdlearn import load

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_model_is_refitted_and_predicts(release, crowdlearn, customers, tmp_path):
    (old := tmp_path / "old").mkdir()
    shutil.copy(release / "run.json", old)
    shutil.copy(release / "pipeline.py.txt", old / "pipeline.py")
    customers("churn", rows=300).to_csv(tmp_path / "train.csv", index=False)
    crowdlearn("refit", old, tmp_path / "train.csv", "--out", tmp_path / "new")
    model, new = load(tmp_path / "new"), customers("churn", seed=1)
    assert model.run_["original"]["score"] == json.loads((old / "run.json").read_text())["score"]
    assert model.score(new, new["churn"]) > 0.7
