import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from crowdlearn.crowd.components import estimator_class, is_plain, parameters_of
from crowdlearn.crowd.examples import weights_of
from crowdlearn.crowd.knowledge import FILE, SHIPPED, load_knowledge, overview
from crowdlearn.crowd.learning import learn
from crowdlearn.crowd.renaming import current_params, current_path
from crowdlearn.crowd.storing import read_examples, write_knowledge
from crowdlearn.crowd.summary import summarize
from crowdlearn.crowd.tracing import Running
from crowdlearn.crowd.training import observations, train
from crowdlearn.errors import InputError

SCALER, IMPUTER = "preprocessing.StandardScaler", "impute.SimpleImputer"


def written(folder, *examples):
    folder.mkdir()
    write_knowledge(examples, folder)
    return folder


def test_the_summary_describes_each_kind_of_column():
    frame = pd.DataFrame({"n": [1, 2, 3, np.nan], "c": ["a", "a", "b", ""], "t": ["a b c d"] * 4})
    summary = summarize(frame, np.array([0, 0, 0, 1]))
    expected = {"mean": 2, "number_gaps": 0.25, "string_share": 2 / 3, "text_share": 0.5}
    expected |= {"string_gaps": 0.125, "domain_size": 1.5, "target_balance": 1 / 3}
    assert {name: summary[name] for name in expected} == pytest.approx(expected)


@settings(max_examples=40)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2)))
def test_any_matrix_has_a_finite_summary_whatever_holds_it(X):
    dense, compressed = summarize(X), summarize(sparse.csr_array(X))
    assert np.isfinite(list(dense.values())).all()
    for name in dense.keys() - {"is_sparse", "string_share"}:
        assert compressed[name] == pytest.approx(dense[name])


def test_the_model_learns_from_the_data_and_from_the_previous_step(example):
    gappy = [example(IMPUTER, "tree.ExtraTreeClassifier", summary={"gaps": 1}) for _ in range(30)]
    whole = [example(SCALER, "svm.SVC", summary={"gaps": 0}) for _ in range(30)]
    transforms = train(observations(gappy + whole, of_learners=False))
    assert transforms.probabilities((), {"gaps": 1})[f"sklearn.{IMPUTER}"] > 0.7
    assert transforms.probabilities((), {"gaps": 0})[f"sklearn.{SCALER}"] > 0.7
    blind = [example(SCALER, "svm.SVC") for _ in range(30)]
    blind += [example(name) for name in ["tree.ExtraTreeClassifier", "svm.NuSVC"] * 15]
    learners = train(observations(blind, of_learners=True))
    assert learners.probabilities([f"sklearn.{SCALER}"], None)["sklearn.svm.SVC"] > 0.7
    assert learners.probabilities((), None)["sklearn.svm.SVC"] < 0.3


def test_a_popular_table_counts_for_ten_programs(example):
    examples = [example("svm.SVC", table="popular") for _ in range(200)] + [example("svm.SVC")]
    assert sum(weights_of(examples)) == pytest.approx(11)


def test_old_names_and_parameters_become_todays():
    assert current_path("Imputer", {}) == f"sklearn.{IMPUTER}"
    assert current_path("RandomizedLasso", {}) is None
    old = {"max_features": "auto", "min_impurity_split": 0.1, "max_depth": 4, "random_state": 1}
    assert current_params("sklearn.ensemble.RandomForestClassifier", old) == {"max_depth": 4}


def test_knowledge_is_merged_and_counted_once(example, tmp_path):
    shared = example(SCALER, "svm.SVC", C=3.0)
    first = written(tmp_path / "first", shared, example("svm.SVC", C=3.0))
    second = written(tmp_path / "second", shared, example("svm.SVC", C=9.0))
    learn([first, second], tmp_path / "both", [], Running())
    assert overview(tmp_path / "both")["programs"] == 3
    knowledge = load_knowledge([tmp_path / "both"])
    svc = knowledge.components["sklearn.svm.SVC"]
    assert (svc.own, svc.call.get("C")) == (True, 3.0)
    assert not knowledge.components["sklearn.linear_model.Ridge"].own
    assert next(iter(knowledge.next_components("classifier"))) == svc.path


@pytest.mark.parametrize(
    ("path", "params"),
    [
        ("os.system", {}),
        ("sklearn.base.clone", {}),
        ("sklearn.utils.Bunch", {}),
        ("sklearn.svm.SVC", {"kernel": {"node": "Ref", "path": "os.system"}}),
        ("sklearn.svm.SVC", {"kernel": "__import__('os')"}),
        ("sklearn.feature_extraction.text.CountVectorizer", {"input": "filename"}),
        ("lightgbm.LGBMClassifier", {"machines": "localhost"}),
    ],
)
def test_knowledge_can_name_nothing_but_estimators(example, tmp_path, path, params):
    file = written(tmp_path / "own", example("svm.SVC")) / FILE
    document = json.loads(file.read_text())
    document["components"][path] = {"kind": "classifier", "programs": 1, "params": params}
    file.write_text(json.dumps(document))
    with pytest.raises(InputError, match=path):
        load_knowledge([file.parent])


@pytest.mark.parametrize(
    ("text", "message"),
    [("[", "no readable"), ('{"format": 99}', "format 99"), ('{"format": 1}', "cannot be used")],
)
def test_a_damaged_folder_is_bad_input(tmp_path, text, message):
    (tmp_path / FILE).write_text(text)
    for read in [overview, lambda folder: load_knowledge([folder])]:
        with pytest.raises(InputError, match=message):
            read(tmp_path)


def test_the_shipped_knowledge_is_small_broad_and_sound():
    known, examples = overview(SHIPPED), read_examples(SHIPPED)
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5_000_000
    assert known["programs"] == len(examples) >= 1000
    assert len(known["tables"]) >= 80
    largest, weights = list(known["tables"])[:5], weights_of(examples)
    share = np.average([example.table in largest for example in examples], weights=weights)
    assert share < 0.1
    for path, component in load_knowledge().components.items():
        assert dict(component.params).keys() <= parameters_of(estimator_class(path))
        assert all(is_plain(*pair) for pair in component.params)


def test_the_shipped_model_heeds_the_table(customers):
    table, knowledge = customers("churn"), load_knowledge()
    y = (table.pop("churn") == "yes").to_numpy(int)

    def chance(ending, columns):
        chances = knowledge.next_components("transform", (), summarize(table[columns], y))
        return sum(p for path, p in chances.items() if path.endswith(ending))

    assert chance("Vectorizer", ["note"]) > 3 * chance("Vectorizer", ["age"])
    assert chance("Imputer", ["age", "spend"]) > 2 * chance("Imputer", ["age", "customer_id"])
    assert chance("Encoder", ["age", "plan"]) > 2 * chance("Encoder", ["age", "customer_id"])
