"""Views: the ways in which a tidy table is turned into a matrix for a kind of learner."""

from dataclasses import replace

from crowdlearn.program.catalogue import learner
from crowdlearn.program.shape import CATEGORIES, CODES, MANY_VALUED, NUMERIC, Shape
from crowdlearn.program.tree import (
    PASSTHROUGH,
    Call,
    Columns,
    Constant,
    Program,
    Ref,
    Value,
    call,
    chain,
)

NOTES = {
    "tree_features": "Trees need no scaling, and take gaps as they are.",
    "crossed_features": "Combinations of categories say what no one of them does.",
    "spline_features": "Splines let a linear model bend.",
    "scaled_numbers": "arcsinh tames the outliers that scaling leaves.",
    "scaled_features": "Single precision is twice as quick.",
    "text_scores": "A linear model's verdict on the text, made out of fold.",
    "rank_features": "Ranks give every number the same bell shape.",
    "paired_features": "Trees approach a ratio or a difference only in many small steps.",
    "letters": "Runs of letters catch style, misspellings and parts of words.",
}
WIDE = 150
"""Numeric columns past which a view does not multiply them."""
MANY_LEVELS, MANY_ROWS = 500, 5000

_CODES = call("crowdlearn.program.helpers.codes.Codes")
_Route = tuple[Program, str | Constant | tuple[str | Constant, ...]]


def _preprocessing(name: str, /, **params: Value) -> Call:
    return call(f"sklearn.preprocessing.{name}", **params)


def _function(path: str) -> Call:
    return _preprocessing("FunctionTransformer", func=Ref(path))


def _one_hot(**params: Value) -> Call:
    return _preprocessing("OneHotEncoder", handle_unknown="ignore", **params)


def _one_hot_categories(shape: Shape, **params: Value) -> _Route:
    """At each call, the encoder goes through all the strings that it knows. Codes spare it that."""
    is_slow = sum(count for _, count in shape.categories) > MANY_LEVELS or shape.rows > MANY_ROWS
    return chain(*[_CODES] * is_slow, _one_hot(**params)), CATEGORIES


def _imputer(shape: Shape) -> Call:
    return call("sklearn.impute.SimpleImputer", strategy="median", add_indicator=shape.has_gaps)


def _target_means(shape: Shape, **params: Value) -> Call:
    if shape.skewed:
        params["in_logs"] = True
    return call("crowdlearn.program.helpers.target_means.TargetMeans", **params)


def _tfidf(**params: Value) -> Call:
    return call("sklearn.feature_extraction.text.TfidfVectorizer", sublinear_tf=True, **params)


_WORDS = replace(_tfidf(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]"), name="words")
_LETTERS = replace(_tfidf(analyzer="char_wb", ngram_range=(2, 4), lowercase=False), name="letters")


def _words(shape: Shape) -> Call:
    return _WORDS if shape.word_pairs else _WORDS.set(ngram_range=(1, 1))


def _common_words(shape: Shape) -> Call:
    """Words seen only once are most of a large vocabulary, and slow a linear model for nothing."""
    return _words(shape).set(min_df=2) if shape.rows > 3000 else _words(shape)


def scaled_numbers(shape: Shape) -> Program:
    steps = (_imputer(shape), _preprocessing("StandardScaler"), _function("numpy.arcsinh"))
    return replace(chain(*steps), name="scaled_numbers")


def _view(shape: Shape, name: str, routes: list[_Route], *after: Program) -> Program:
    """Join the routes for which the table has columns."""
    lists = {**shape.column_lists, NUMERIC.name: shape.numbers}
    kept: list[_Route] = []
    for step, columns in routes:
        if isinstance(columns, Constant):
            columns = (columns,)
        if isinstance(columns, tuple):
            columns = tuple(c for c in columns if not isinstance(c, Constant) or lists[c.name])
        if columns != ():
            kept.append((step, columns))
    first = _preprocessing("MaxAbsScaler") if shape.sparse_width else Columns(tuple(kept))
    return replace(chain(first, *after), name=f"{name}_features")


def _text_scores(shape: Shape) -> list[_Route]:
    """What a linear model makes of each text, as a few columns that any learner can use."""
    model = learner("ridge", False, alpha=1.5, tol=0.01)
    if shape.has_classes:
        model = learner("logistic", True, C=10.0, solver="newton-cg", tol=0.0003)
    stacked, words = call("crowdlearn.program.helpers.stacking.Stacked"), _common_words(shape)
    scores = chain(words, stacked.set(estimator=model))
    if shape.steered:  # Slower, but the stacking then sees each row's group or time.
        scores = stacked.set(estimator=chain(words, model))
    return [(replace(scores, name="text_scores"), name) for name, _ in shape.texts]


def _tree_routes(shape: Shape) -> list[_Route]:
    return [(PASSTHROUGH, NUMERIC), (_CODES, CATEGORIES)]


def plain(shape: Shape) -> Program:
    """Numbers as they are and categories as codes: the cheapest view for trees."""
    if shape.numbers or shape.categories or shape.sparse_width:
        return _view(shape, "plain", _tree_routes(shape))
    return trees(shape)


def trees(shape: Shape) -> Program:
    means: _Route = (_target_means(shape), MANY_VALUED)
    return _view(shape, "tree", [*_tree_routes(shape), means, *_text_scores(shape)])


def crossed(shape: Shape, crosses: int = 2) -> Program:
    means: _Route = (_target_means(shape, crosses=crosses), (CATEGORIES, CODES))
    return _view(shape, "crossed", [(PASSTHROUGH, NUMERIC), means, *_text_scores(shape)])


def _dense(shape: Shape, name: str, numbers: Program) -> Program:
    standard = _preprocessing("StandardScaler")
    routes: list[_Route] = [
        (numbers, NUMERIC),
        _one_hot_categories(shape, max_categories=24, sparse_output=False),
        (chain(_target_means(shape), standard), MANY_VALUED),
        *((chain(step, standard), text) for step, text in _text_scores(shape)),
    ]
    return _view(shape, name, routes, *[_function("numpy.float32")] * (not shape.sparse_width))


def scaled(shape: Shape) -> Program:
    return _dense(shape, "scaled", scaled_numbers(shape))


def ranks(shape: Shape) -> Program:
    quantiles = _preprocessing(
        "QuantileTransformer", n_quantiles=min(100, shape.rows // 2), output_distribution="normal"
    )
    return _dense(
        shape, "rank", chain(_imputer(shape), quantiles, _preprocessing("StandardScaler"))
    )


def splines(shape: Shape) -> Program:
    numbers = scaled_numbers(shape)
    if shape.sparse_filled:  # Centring would fill in the zeros, which make such a table quick.
        steps = _function("numpy.arcsinh"), _function("scipy.sparse.csr_matrix")
        numbers = chain(_imputer(shape), *steps, _preprocessing("MaxAbsScaler"))
    elif len(shape.numbers) <= WIDE:
        numbers = chain(numbers, _preprocessing("SplineTransformer", degree=2))
    codes = chain(call("sklearn.impute.SimpleImputer"), _one_hot())
    routes: list[_Route] = [(numbers, NUMERIC), _one_hot_categories(shape), (codes, CODES)]
    routes += [(_common_words(shape), name) for name, _ in shape.texts]
    return _view(shape, "spline" if 0 < len(shape.numbers) <= WIDE else "linear", routes)


def words(shape: Shape) -> Program:
    return _view(shape, "word", [(_words(shape), name) for name, _ in shape.texts])


def characters(shape: Shape) -> Program:
    return _view(shape, "character", [(_LETTERS, name) for name, _ in shape.texts])
