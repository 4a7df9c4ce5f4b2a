"""One real run of a program in which each learner is reached in another way."""

import json

import pytest

from crowdlearn.crowd.corpus import prepare
from crowdlearn.crowd.datafiles import DataFiles
from crowdlearn.crowd.learning import judge
from crowdlearn.crowd.renaming import current_params
from crowdlearn.crowd.tracing import Tracer

PROGRAM = """
import os
import numpy as np, pandas as pd, lightgbm as lgb, xgboost as xgb, matplotlib.pyplot as plt
from sklearn import linear_model as linear, naive_bayes, neighbors, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.cross_validation import cross_val_score, train_test_split
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.grid_search import GridSearchCV
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Imputer, LabelEncoder, MinMaxScaler, StandardScaler

from helpers import tidied

print(os.listdir("../input"))
raw = tidied(pd.read_csv("../input/" + "Customers.csv"))
figure, (left, middle, right) = plt.subplots(1, 3)
raw.age.plot(ax=left)
an_undefined_name

df = raw[["age", "spend", "plan", "town", "churn"]].copy()
df["churn"] = LabelEncoder().fit_transform(df["churn"])
df.loc[:, "spend"] = df["spend"].fillna(df["spend"].median())
df["spend"] = np.log1p(df.spend) * 2
df = pd.get_dummies(df, columns=["plan", "town"])
X, y = df.drop(columns="churn"), df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X.values, y)
forest = RandomForestClassifier(n_estimators=5000, max_features="log2", n_jobs=8)
forest.fit(X_train, y_train)
assert len(forest.estimators_) < 10
f1_score(y_test, forest.predict(X_test))

coded = pd.DataFrame()
coded["plan"] = raw["plan"].map({"basic": 0, "plus": 1, "pro": 2})
unused = StandardScaler().fit_transform(coded)
for k in range(1, 10**6):
    neighbors.KNeighborsClassifier(n_neighbors=k).fit(coded, y)

steps = make_pipeline(Imputer(missing_values="NaN", axis=0), MinMaxScaler(), PCA(1), svm.SVC())
GridSearchCV(steps, {"svc__C": [7.0]}, cv=100).fit(raw[["age", "spend"]], y)

words = make_column_transformer((TfidfVectorizer(ngram_range=(1, 2)), "note"))
cross_val_score(make_pipeline(words, naive_bayes.MultinomialNB()), raw, y)

class Model(linear.Lasso):
    def fit(self, X, y):
        return super().fit(X, y)

def fit_all(models):
    for model in models:
        model.fit(raw[["age"]], raw["spend"].fillna(0))

fit_all([Model(), linear.Ridge(), linear.HuberRegressor(), tree.DecisionTreeRegressor()])
VotingClassifier([("trees", ExtraTreesClassifier(n_estimators=900))]).fit(coded, y)
lgb.train({"objective": "binary", "eta": 0.02}, lgb.Dataset(raw[["age"]], y), 700)
xgb.train(params={"max_depth": 2}, dtrain=xgb.DMatrix(raw[["age"]], y), num_boost_round=600)
linear.Perceptron().fit(np.eye(2), [0, 1])
with open("customers.csv") as file:
    pd.read_csv(file)
"""


@pytest.fixture(scope="module")
def traced(tmp_path_factory, customers, sandbox):
    folder = tmp_path_factory.mktemp("tracing")
    customers("churn", rows=1500).to_csv(folder / "customers.csv", index=False)
    (folder / "program.py").write_text(PROGRAM)
    (folder / "helpers.py").write_text("def tidied(table): return table.drop(columns='joined')")
    script = prepare(folder / "program.py", DataFiles([folder]), "team")
    tracer = Tracer(sandbox, folder / "scratch", seconds=90)
    return script, tracer.trace(script)


@pytest.fixture(scope="module")
def slices(traced):
    example = judge(*traced)[1]
    return {names(piece)[-1]: piece for piece in reversed(example.slices)}


def names(piece):
    return [path.rpartition(".")[2] for path in piece.paths]


def test_only_the_broken_statement_fails(traced):
    errors = [event["name"] for event in traced[1]["events"] if event["event"] == "error"]
    assert errors == ["NameError"]
    assert judge(*traced)[0].used


def test_pandas_idioms_are_components_and_the_targets_steps_are_not(slices):
    forest = slices["RandomForestClassifier"]
    assert names(forest)[:-1] == ["SimpleImputer", "FunctionTransformer", "OneHotEncoder"]
    assert forest.steps[0].params == {"strategy": "median"}
    assert forest.metrics == ("f1_score",)


def test_each_step_has_the_summary_of_its_own_input(slices):
    imputer, _, encoder, learner = (step.summary for step in slices["RandomForestClassifier"].steps)
    assert (imputer["has_number_gaps"], encoder["has_number_gaps"]) == (1, 0)
    assert (encoder["columns"], learner["columns"]) == (5, 20)
    assert (imputer["rows"], imputer["target_classes"]) == (1500, 2)


def test_the_programs_own_parameters_are_kept_though_fits_are_capped(slices):
    forest = slices["RandomForestClassifier"].steps[-1]
    assert forest.params == {"n_estimators": 5000, "max_features": "log2"}
    assert slices["ExtraTreesClassifier"].steps[-1].params == {"n_estimators": 900}
    assert slices["LGBMClassifier"].steps[-1].params == {"n_estimators": 700, "learning_rate": 0.02}
    assert slices["XGBRegressor"].steps[-1].params == {"n_estimators": 600, "max_depth": 2}


def test_a_step_that_feeds_nothing_is_sliced_away(slices):
    assert names(slices["KNeighborsClassifier"]) == ["OrdinalEncoder", "KNeighborsClassifier"]


def test_a_sweep_is_cut_short_but_a_loop_over_models_is_not(traced, slices):
    fits = [event for event in traced[1]["events"] if event.get("name") == "KNeighborsClassifier"]
    assert len(fits) == 3
    assert {"Ridge", "HuberRegressor", "DecisionTreeRegressor"} <= slices.keys()


def test_searches_and_pipelines_are_opened_up(slices):
    assert names(slices["SVC"]) == ["SimpleImputer", "MinMaxScaler", "PCA", "SVC"]
    assert slices["SVC"].steps[-1].params == {"C": 7.0}
    vectorizer, bayes = slices["MultinomialNB"].steps
    assert vectorizer.params == {"ngram_range": (1, 2)}
    assert (vectorizer.summary["has_text"], bayes.summary["is_sparse"]) == (1, 1)


def test_a_learner_on_made_up_data_is_left_out(slices):
    assert "Perceptron" not in slices


@pytest.mark.parametrize("forged", [3, {"event": "learner"}, {"event": "learner", "needs": 1}])
def test_a_forged_trace_spoils_only_its_own_program(traced, forged):
    script, trace = traced
    outcome, example = judge(script, trace | {"events": [forged, *trace["events"]]})
    assert (outcome.reason, example) == ("left a damaged trace", None)


def test_a_table_is_named_by_its_path_or_its_open_file(traced):
    tables = [event["name"] for event in traced[1]["events"] if event["event"] == "table"]
    assert tables == ["customers.csv"] * 2


def test_a_query_is_not_kept_as_a_tables_name(traced):
    script, trace = traced
    assert judge(script, trace)[1].table.startswith("customers.csv ")
    queried = json.dumps(trace).replace("customers.csv", "select * from pay where name = 'ann'")
    assert judge(script, json.loads(queried))[1].table.startswith("unnamed ")


def test_a_filler_for_one_tables_gaps_is_not_kept():
    params = {"strategy": "constant", "fill_value": "Acme"}
    assert current_params("sklearn.impute.SimpleImputer", params) == {"strategy": "constant"}


def test_a_trace_cannot_name_a_function(traced):
    script, trace = traced
    forged = (
        json.dumps(trace).replace("RandomForestClassifier", "XGB.system").replace("SVC", "clone")
    )
    learners = {names(piece)[-1] for piece in judge(script, json.loads(forged))[1].slices}
    assert "Ridge" in learners
    assert not learners & {"system", "clone"}
