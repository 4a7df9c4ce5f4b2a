"""The step that lets a grammar file take any table as a matrix of numbers."""

from crowdlearn.program.shape import CATEGORIES, NUMERIC, Shape
from crowdlearn.program.tree import PASSTHROUGH, Columns, Constant, Program, call, chain

MOST_DENSE_CELLS = 20_000_000
_DENSE = call(
    "sklearn.compose.ColumnTransformer",
    transformers=(),
    remainder="passthrough",
    sparse_threshold=0,
)


def numbers_only(shape: Shape) -> Program:
    """Fill gaps, which new rows may always have, and spread categories and words over columns."""
    if shape.sparse_width:
        return _DENSE if shape.rows * shape.sparse_width <= MOST_DENSE_CELLS else PASSTHROUGH
    medians = call("sklearn.impute.SimpleImputer", strategy="median")
    one_hot = call(
        "sklearn.preprocessing.OneHotEncoder",
        handle_unknown="ignore",
        max_categories=30,
        sparse_output=False,
    )
    words = call("sklearn.feature_extraction.text.TfidfVectorizer", max_features=300)
    routes: list[tuple[Program, str | Constant]] = []
    if shape.numbers:
        routes.append((medians, NUMERIC))
    if shape.categories:
        routes.append((one_hot, CATEGORIES))
    routes += [(chain(words, _DENSE), name) for name, _ in shape.texts]
    return Columns(tuple(routes), name="encoded_features")
