"""Import what nearly every search needs, so that no trial's time includes it."""

import catboost  # noqa: F401
import lightgbm  # noqa: F401
import sklearn.compose
import sklearn.ensemble
import sklearn.feature_extraction.text
import sklearn.impute  # noqa: F401
import xgboost  # noqa: F401
