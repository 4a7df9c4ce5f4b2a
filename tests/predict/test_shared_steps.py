from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, StandardScaler

from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.settings import Settings
from crowdlearn.model.shared_steps import sharing_steps
from crowdlearn.program.helpers.blend import BlendRegressor
from crowdlearn.program.printer import build
from crowdlearn.search.menu import views_for
from crowdlearn.table.tidy import Tidy


@pytest.fixture
def rows(customers):
    return customers("bill", rows=40)


@pytest.fixture
def many(rows):
    return rows.sample(300, replace=True, random_state=0)


def fitted_with(rows, *views):
    features = {str(place): view for place, view in enumerate(views)}
    blend = BlendRegressor(features, [(1 + int(name), name, Ridge()) for name in features])
    tidy = Tidy(numbers=["age"], categories=["plan"], texts=["note"])
    return make_pipeline(tidy, blend).fit(rows, rows["bill"])


def with_age(step, column="note", **options):
    return make_column_transformer((step, column), ("passthrough", ["age"]), **options)


def assert_agrees(model, rows):
    np.testing.assert_array_equal(sharing_steps(model).predict(rows), model.predict(rows))


@pytest.mark.parametrize("target", ["tier", "bill"])
def test_every_view_gives_just_what_it_gives_alone(customers, target):
    prepared = prepare(Examples(customers(target, rows=120), [target]), Settings())
    problem, new = prepared.problem, customers(rows=30, seed=1).assign(plan="unheard of")
    views = {name: build(v, problem.constants) for name, v in views_for(problem.shape).items()}
    blend = BlendRegressor(views, [])
    blend.features_ = {name: view.fit(problem.X, problem.y) for name, view in views.items()}
    tidy = build(prepared.head, problem.constants).transform(new)
    for name, view in sharing_steps(make_pipeline(blend))[-1].features_.items():
        shared, alone = view.transform(tidy), views[name].transform(tidy)
        assert type(shared) is type(alone)
        assert shared.dtype == alone.dtype
        np.testing.assert_array_equal(*(m.toarray() if issparse(m) else m for m in (shared, alone)))


def test_each_text_is_read_once_and_the_model_is_left_as_it_was(rows, many):
    read = []
    words = TfidfVectorizer(analyzer=lambda text: read.append(text) or text.split())
    scaled = with_age(make_pipeline(words, MaxAbsScaler()))
    model = fitted_with(rows, with_age(words), make_union(with_age(words), scaled))
    read.clear()
    sharing_steps(model).predict(many)
    assert Counter(read) == Counter(set(many["note"]))
    read.clear()
    model.predict(many)
    assert len(read) == 3 * len(many)
    assert_agrees(model, many)


@pytest.mark.parametrize("wrap", [pd.DataFrame, np.asarray])
def test_an_edited_step_may_give_any_kind_of_table(rows, many, wrap):
    def counts(notes):
        return wrap(notes.str.count("a").to_numpy()[:, None])

    assert_agrees(fitted_with(rows, with_age(FunctionTransformer(counts))), many)


def test_steps_that_look_alike_but_learned_otherwise_stay_apart(rows, many):
    unseeded = [with_age(RBFSampler(n_components=5), ["age"]) for _ in range(2)]
    assert_agrees(fitted_with(rows, *unseeded), many)


@pytest.mark.parametrize("threshold", [0, 1], ids=["dense", "sparse"])
def test_a_step_that_writes_into_its_input_spoils_no_other_view(rows, many, threshold):
    plans = with_age(OneHotEncoder(), ["plan"], sparse_threshold=threshold)
    in_place = make_pipeline(plans, StandardScaler(with_mean=False, copy=False))
    assert_agrees(fitted_with(rows, plans, in_place, plans), many)


def test_options_that_an_edit_may_set_are_followed(rows, many):
    plans = OneHotEncoder(sparse_output=False)
    weighed = with_age(plans, ["plan"]).set_params(transformer_weights={"passthrough": 0.01})
    framed = with_age(plans, ["plan"]).set_output(transform="pandas")
    views = [
        weighed,
        make_pipeline(framed, FunctionTransformer(lambda frame: frame.filter(like="age"))),
        make_union(weighed, "drop"),
        make_pipeline(with_age(plans, [1]), "passthrough"),
        make_column_transformer(("drop", ["note"]), (plans, ["plan"]), remainder="passthrough"),
    ]
    assert_agrees(fitted_with(rows, *views), many)


def test_a_pipeline_that_is_fitted_again_predicts_by_its_new_state(rows, many, customers):
    model = fitted_with(rows, with_age(TfidfVectorizer()))
    before = sharing_steps(model).predict(many)
    model.fit(others := customers("bill", rows=60, seed=1), others["bill"])
    assert not np.allclose(before, model.predict(many))
    assert_agrees(model, many)


def test_one_copy_answers_one_table_after_another(rows, many):
    model = fitted_with(rows, with_age(TfidfVectorizer()), with_age(TfidfVectorizer()))
    quick = sharing_steps(model)
    for table in (rows, many, many, rows[:1]):
        np.testing.assert_array_equal(quick.predict(table), model.predict(table))
