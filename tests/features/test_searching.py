"""What the search does with a project's features."""

import numpy as np

from crowdlearn import AutoClassifier, AutoRegressor

# It is true of the training rows, and says nothing of others.
MISLEADING = """
class Misleading(SimpleImputer):
    def fit_transform(self, X, y):
        self.fit(X)
        return np.asarray(y)
"""


def test_a_learner_goes_without_features_that_harm_it(blank, houses, monkeypatch):
    blank.init(houses, "--target", "price", "--drop", "age", "--accepter", "ols")
    file = blank.write("stream_1/width", '"width", Misleading()')
    file.write_text(file.read_text().replace("feature = ", f"{MISLEADING}\nfeature = "))
    monkeypatch.setattr("crowdlearn.features.review.examine", lambda *_: None)
    blank.run("accept", file)
    X, y = houses.drop(columns="price"), houses["price"]
    model = AutoRegressor(trials=1, n_jobs=1, features=blank.folder).fit(X[:450], y[:450])
    assert 'Without(features=("stream_1/width",))' in model.source_
    assert np.corrcoef(model.predict(X[450:]), y[450:])[0, 1] > 0.95
    assert "age" in model.run_["left_out"]


def test_a_history_of_classes_is_read_by_their_labels(blank, weeks):
    table = weeks.assign(cases=np.where(weeks["cases"] > 100, 2, 1))
    blank.init(table, "--target", "cases", "--group", "city", "--order-by", "week")
    recent = '"cases", [Lag(1, order_by="week", by="city"), SimpleImputer()]'
    blank.run("accept", blank.write("stream_1/recent", recent))
    X, y = table.drop(columns="cases"), table["cases"]
    model = AutoClassifier(trials=1, n_jobs=1, features=blank.folder).fit(X[:400], y[:400])
    lags = model.pipeline_[0].remember(table.astype(str)).transform(X[400:])["stream_1/recent"]
    assert lags.tolist() == (y[398:-2] - 1).tolist()
