import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler

from crowdlearn.model.repeats import sparing_repeats
from crowdlearn.program.helpers.blend import BlendRegressor
from crowdlearn.table.tidy import Tidy


def fitted_with(step, rows):
    routes = make_column_transformer((step, "note"), ("passthrough", ["age"]))
    features = make_union(make_pipeline(routes, MaxAbsScaler()))
    blend = BlendRegressor({"all": features}, [(1.0, "all", Ridge())])
    return make_pipeline(Tidy(numbers=["age"], texts=["note"]), blend).fit(rows, rows["bill"])


def test_each_text_is_read_once_and_the_model_is_left_as_it_was(customers):
    read, rows = [], customers("bill", rows=40)
    model = fitted_with(TfidfVectorizer(analyzer=lambda t: read.append(t) or t.split()), rows)
    many = rows.sample(300, replace=True, random_state=0)
    read.clear()
    spared = sparing_repeats(model).predict(many)
    assert sorted(read) == sorted(set(many["note"]))
    read.clear()
    np.testing.assert_allclose(spared, model.predict(many))
    assert len(read) == 300


@pytest.mark.parametrize("wrap", [pd.DataFrame, np.asarray])
def test_an_edited_step_may_give_any_kind_of_table(customers, wrap):
    def counts(notes):
        return wrap(notes.str.count("a").to_numpy()[:, None])

    model = fitted_with(FunctionTransformer(counts), rows := customers("bill", rows=40))
    many = rows.sample(300, replace=True, random_state=0)
    np.testing.assert_allclose(sparing_repeats(model).predict(many), model.predict(many))
