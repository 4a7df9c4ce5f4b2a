"""A fitted model with its files: saving it, and loading it again."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import cloudpickle
import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.model import folder as disk
from crowdlearn.model.edits import readers_in
from crowdlearn.model.requirements import check_environment, requirements_text
from crowdlearn.model.shared_steps import sharing_steps

FORMAT = 1
IGNORED = "# These hold training data.\nmodel.pkl\nout_of_fold.csv\n.crowdlearn-*/\n"


@dataclass
class Model:
    pipeline: Any
    """What `build_pipeline()` returns, fitted."""
    run: dict[str, Any]
    files: dict[str, str]
    """The text of `pipeline.py`, of the candidates and of whatever else goes with them."""
    warnings: list[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return self.files["pipeline.py"]

    @property
    def predictor(self) -> Any:
        """Predicts what `pipeline` does, sooner. Take a new one for each call."""
        return sharing_steps(self.pipeline)

    @property
    def extras(self) -> dict[str, Any]:
        """What is pickled with the pipeline, as it holds training values or the user's code."""
        return vars(self.pipeline).setdefault("extras_", {})

    def extra(self, name: str) -> Any:
        if name not in self.extras:
            raise InputError(f"The model was saved without its {name}. Run `crowdlearn refit`.")
        return self.extras[name]

    def leaderboard(self) -> pd.DataFrame:
        """Every trial, the best first, with its weight in the blend."""
        columns = ["name", "score", "weight", "seconds", "status", "message", "program"]
        board = pd.DataFrame(self.run["trials"], columns=columns).astype({"score": float})
        board["weight"] = 0.0
        for member in self.run["members"]:
            board.loc[member["trial"], "weight"] = member["weight"]
        ascending = not self.run["higher_is_better"]
        return board.sort_values("score", ascending=ascending, kind="stable", ignore_index=True)

    def predict(self, rows: Any) -> np.ndarray:
        """Also for no rows, which most learners refuse."""
        if rows.shape[0]:
            return np.asarray(self.predictor.predict(rows))
        targets = len(self.run["targets"])
        dtype = np.asarray(getattr(self.pipeline, "classes_", 0.0)).dtype
        return np.empty((0, targets) if targets > 1 else 0, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        # The pipeline's own classes are in no module, so plain pickle cannot name them.
        return _restored, (cloudpickle.dumps(vars(self)),)

    def save(self, folder: Path, force: bool = False, adopted: Iterable[Path] = ()) -> None:
        disk.check_writable(folder, force, adopted=adopted)
        # A model that was loaded or refitted already knows these, whatever its source says now.
        run = dict(self.run)
        run.setdefault("fitted_source", disk.digest(self.source.encode()))
        if "printed_readers" not in run:
            run["printed_readers"] = readers_in(self.source)
        texts = self.files | {
            "requirements.txt": requirements_text(self.run["environment"]),
            ".gitignore": IGNORED,
        }
        files = {name: text.encode() for name, text in texts.items()}
        disk.write(folder, run, files | {"model.pkl": cloudpickle.dumps(self.pipeline)})

    @classmethod
    def load(cls, folder: Path, to_save: bool = True) -> Self:
        """Unpickling runs code, so load only what you trust.

        Unless it is `to_save` again, the other files, which grow with the table, are not read.
        """
        run, name = open_run(folder), str(folder)
        check_environment(run["environment"], name)
        pickled = (folder / "model.pkl").read_bytes() if (folder / "model.pkl").is_file() else b""
        if disk.digest(pickled) != run["files"]["model.pkl"]:
            raise InputError(
                f"model.pkl in {name!r} is missing or damaged. Run `crowdlearn refit`."
            )
        paths = {name: folder / name for name in run["files"] if disk.is_ours(name)}
        texts = {
            name: path.read_bytes().decode(errors="replace")
            for name, path in paths.items()
            if (name != "model.pkl" if to_save else name == "pipeline.py") and path.is_file()
        }
        warnings = []
        if "pipeline.py" in texts and is_edited(texts["pipeline.py"], run):
            warnings.append(
                f"pipeline.py in {name!r} has been edited since the model was fitted, and these "
                "predictions do not follow the edit. Apply it with `crowdlearn refit`."
            )
        try:
            return cls(pickle.loads(pickled), run, texts, warnings)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"model.pkl in {name!r} cannot be loaded here ({error}). Install its "
                "requirements.txt, or run `crowdlearn refit`."
            ) from error


def is_edited(source: str, run: dict[str, Any]) -> bool:
    """Whether `source` differs from the one that the model was fitted from."""
    return disk.digest(source.encode()) != run.get("fitted_source", run["files"]["pipeline.py"])


def _restored(state: bytes) -> Model:
    return Model(**pickle.loads(state))


def open_run(folder: Path) -> dict[str, Any]:
    run = disk.read_run(folder)
    if run is None:
        is_unfinished = (folder / disk.JOURNAL).exists()
        advice = (
            "Finish it with `crowdlearn fit --resume`"
            if is_unfinished
            else "Make one with `crowdlearn fit`"
        )
        raise InputError(f"There is no model in {str(folder)!r}. {advice}.")
    if run["format"] != FORMAT:
        raise InputError(
            f"The model in {str(folder)!r} has format {run['format']}, and this release reads "
            f"format {FORMAT}. Upgrade crowdlearn."
        )
    return run
