import gzip
import json

import numpy as np
import pandas as pd
import pytest

from crowdlearn import load
from crowdlearn.table.reading import ReadOptions

COLUMNS = {
    "binary": ["churn", "p_no", "p_yes"],
    "multiclass": ["tier", "p_low", "p_mid", "p_top"],
    "multilabel": ["churn", "big", "p_churn", "p_big"],
    "regression": ["bill"],
    "several": ["bill", "tip"],
}


def proba_for(task):
    return [] if task in ("regression", "several") else ["--proba"]


@pytest.mark.parametrize("task", COLUMNS)
def test_every_task_gives_what_the_pipeline_gives(task, run, fitted, table, save):
    new, model = table(task, 40, seed=1), load(fitted(task))
    result = run("predict", fitted(task), save(new), *proba_for(task)).table
    assert list(result) == COLUMNS[task]
    predicted = result[model.run_["targets"]].to_numpy()
    assert predicted.ravel().tolist() == pytest.approx(
        model.pipeline_.predict(new).ravel().tolist()
    )
    if proba_for(task):
        assert np.allclose(result.filter(like="p_"), model.pipeline_.predict_proba(new))


@pytest.mark.parametrize("task", COLUMNS)
def test_one_row_and_no_rows(task, run, fitted, table, save):
    new = table(task, 30, seed=1)
    extra = ["--explain", 2, *(proba_for(task) or ["--interval", 0.8])]
    many, one, none = (
        run("predict", fitted(task), save(new[:rows]), *extra).table for rows in (30, 1, 0)
    )
    pd.testing.assert_frame_equal(one, many[:1])
    assert list(none) == list(many)
    assert none.empty


def test_the_id_comes_first_as_it_was_typed(run, fitted, table, save):
    new = table("binary", 3).assign(customer_id=["007", "-1", "=2+2"])
    done = run("predict", fitted("binary"), save(new), "--id", "Customer ID", "--missing", "-1")
    ids = [line.split(",")[0] for line in done.stdout.splitlines()]
    assert ids == ["customer_id", "007", "-1", "'=2+2"]


def test_reordered_extra_and_respelled_columns_change_nothing(run, fitted, table, save):
    new = table("regression", 20, seed=1)
    clean = run("predict", fitted("regression"), save(new)).table
    messy = new.iloc[:, ::-1].assign(other="x").rename(columns=str.upper)
    path = save(messy, sep=";", decimal=",")
    pd.testing.assert_frame_equal(run("predict", fitted("regression"), path).table, clean)


def test_shifts_are_said_on_standard_error(run, fitted, table, save):
    new = table("regression", 60, seed=1)
    assert run("predict", fitted("regression"), save(new)).stderr == ""
    done = run("predict", fitted("regression"), save(new.assign(age=new["age"] * 12)))
    assert "Warning: Column 'age' has moved" in done.stderr
    assert len(done.table) == 60


def test_the_model_remembers_how_its_file_was_read(run, fit, table, save):
    frame = table("binary").replace({"plan": {"basic": "básico"}, "churn": {"yes": "sí"}})
    path = save(frame.fillna({"spend": -999}), encoding="cp1252")
    folder = fit(path, ["churn"], ReadOptions("cp1252", None, ("spend=-999",)))
    remembered = run("predict", folder, path, "--proba").table
    overruled = run("predict", folder, save(frame, "utf8.csv"), "--proba", "--encoding", "utf-8")
    pd.testing.assert_frame_equal(remembered, overruled.table)
    assert set(remembered["churn"]) == {"no", "sí"}


def test_a_file_without_a_header_may_lack_its_target(run, fit, table, save):
    frame = table("regression")[["bill", "age", "spend", "plan"]]
    folder = fit(save(frame, header=False), ["column_1"])
    with_target = run("predict", folder, save(frame, header=False)).table
    without = run("predict", folder, save(frame.iloc[:, 1:], header=False)).table
    pd.testing.assert_frame_equal(with_target, without)


def test_an_edited_program_is_noticed_even_after_saving_again(run, copy, table, save, tmp_path):
    folder = copy("binary")
    with (folder / "pipeline.py").open("a") as file:
        file.write("# An edit.\n")
    with pytest.warns(UserWarning, match="has been edited"):
        load(folder).save(tmp_path / "again")
    assert "has been edited" in run("predict", tmp_path / "again", save(table("binary"))).stderr


@pytest.mark.parametrize(
    ("task", "arguments", "message"),
    [
        ("regression", ["--proba"], "no probabilities"),
        ("binary", ["--interval", 0.9], "Intervals are for numbers"),
        ("regression", ["--interval", 90], "between 0 and 1"),
        ("regression", ["--interval", 0.9999], "too few for a coverage of 0.9999"),
        ("binary", ["--explain", 0], "1 or more"),
        ("binary", ["--id", "customer"], "Did you mean 'customer_id'?"),
        ("binary", ["--id", "churn"], "two columns named 'churn'"),
        ("binary", ["--missing", "spnd=0"], "Did you mean 'spend'"),
        ("binary", ["--history", "new.csv"], "fitted with --features"),
        ("binary", ["--like", "new.csv", "--explain", 1], "no others"),
    ],
)
def test_bad_options_leave_earlier_predictions_alone(
    task, arguments, message, run, fitted, table, save, tmp_path
):
    path, out = save(table(task, 20)), tmp_path / "out.csv"
    out.write_text("earlier")
    assert message in run("predict", fitted(task), path, "--out", out, *arguments, status=2).stderr
    assert out.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [path, out]


def test_a_lacking_column_is_named(run, fitted, table, save):
    path = save(table("binary").drop(columns="plan"))
    assert "needs 'plan'" in run("predict", fitted("binary"), path, status=2).stderr


def test_no_input_and_no_file_of_a_model_is_overwritten(run, copy, table, save, tmp_path):
    folder, path = copy("binary"), save(table("binary"))
    (tmp_path / "link.csv").symlink_to(path)
    names = ["run.json", "model.pkl", "out_of_fold.csv", "candidates/01_x.py"]
    for out in [path, tmp_path / "link.csv", *(folder / name for name in names)]:
        assert "Choose another" in run("predict", folder, path, "--out", out, status=2).stderr
    run("predict", folder, path, "--out", folder / "predictions.csv")


def test_other_libraries_send_the_user_to_refit(run, copy, table, save):
    record = copy("binary") / "run.json"
    facts = json.loads(record.read_text())
    facts["environment"]["libraries"]["scikit-learn"] = "0.24.0"
    record.write_text(json.dumps(facts))
    done = run("predict", record.parent, save(table("binary")), status=2)
    assert "crowdlearn refit" in done.stderr


class TestInChunks:
    @pytest.fixture
    def in_chunks(self, monkeypatch):
        return lambda: monkeypatch.setattr("crowdlearn.model.new_table.CHUNK_ROWS", 40)

    @pytest.mark.parametrize("source", ["new.csv", "new.csv.gz", "new.parquet"])
    @pytest.mark.parametrize("out", ["out.csv.gz", "out.parquet"])
    def test_they_give_what_the_whole_gives(
        self, source, out, in_chunks, run, fitted, table, save, tmp_path
    ):
        new, path = table("binary", 130, seed=1), tmp_path / source
        new.set_index("customer_id").to_parquet(path) if "parquet" in source else save(new, source)
        command = ["predict", fitted("binary"), path, "--proba", "--id", "customer_id"]
        whole = run(*command).table
        in_chunks()
        run(*command, "--out", tmp_path / out)
        written = (pd.read_parquet if "parquet" in out else pd.read_csv)(tmp_path / out)
        pd.testing.assert_frame_equal(written.astype({"customer_id": int}), whole)

    def test_only_the_very_last_row_can_be_totals(self, in_chunks, run, fitted, table, save):
        new = table("binary", 120).astype({"customer_id": str})
        new.loc[[39, 119], "customer_id"] = "Total"
        in_chunks()
        assert len(run("predict", fitted("binary"), save(new)).table) == 119

    @pytest.mark.parametrize("out", [None, "out.csv", "out.parquet"])
    def test_a_late_fault_leaves_no_output(
        self, out, in_chunks, run, fitted, table, save, tmp_path
    ):
        new = table("binary", 160).astype({"age": str})
        new.loc[130:, "age"] = "old"
        path = save(new)
        in_chunks()
        where = ["--out", tmp_path / out] if out else []
        done = run("predict", fitted("binary"), path, *where, status=2)
        assert "'old'" in done.stderr
        assert done.stdout == ""
        assert list(tmp_path.iterdir()) == [path]

    def test_a_truncated_file_is_refused(self, in_chunks, run, fitted, table, tmp_path):
        whole = gzip.compress(table("binary", 9000).to_csv(index=False).encode())
        (tmp_path / "new.csv.gz").write_bytes(whole[:-100])
        done = run("predict", fitted("binary"), tmp_path / "new.csv.gz", status=2)
        assert "Cannot read" in done.stderr

    def test_a_shift_is_said_once_with_its_rows(self, in_chunks, run, fitted, table, save):
        new = table("binary", 160, seed=1)
        new.loc[40:, "age"] *= 12
        in_chunks()
        said = run("predict", fitted("binary"), save(new)).stderr
        assert said.count("'age'") == 1
        assert "In rows 41 to 80" in said

    def test_the_score_is_that_of_the_whole(self, in_chunks, run, fitted, table, save):
        command = ["score", fitted("multiclass"), save(table("multiclass", 130, seed=1)), "--json"]
        whole = json.loads(run(*command).stdout)
        in_chunks()
        assert json.loads(run(*command).stdout)["score"] == pytest.approx(whole["score"])


def test_a_lone_record_from_python_is_checked_like_any_batch(fitted, table):
    model, (record,) = load(fitted("regression")), table("regression")[:1].to_dict("records")
    respelled = pd.Timestamp(record["joined"]).strftime("%d %B %Y")
    with pytest.warns(UserWarning, match="spelled otherwise"):
        assert model.predict([record | {"joined": respelled}]) == model.predict([record])
    with pytest.raises(ValueError, match="'old'"):
        model.predict([record | {"age": "old"}])
    with pytest.raises(ValueError, match="needs 'plan'"):
        model.predict([{name: cell for name, cell in record.items() if name != "plan"}])
