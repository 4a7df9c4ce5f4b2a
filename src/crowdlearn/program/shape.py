"""What programs need to know about a tidy table, without its rows."""

from dataclasses import dataclass

from crowdlearn.program.tree import Constant, Value, call

NUMERIC = Constant("NUMERIC")
"""Every numeric column of the tidy table, date parts among them. Gaps are NaN."""
CATEGORIES = Constant("CATEGORIES")
"""The category columns. They hold strings, and a gap is the empty string."""
CODES = Constant("CODES")
"""The numeric columns whose values may be codes, and so are worth encoding as categories too."""
MANY_VALUED = Constant("MANY_VALUED")
"""The categories and codes that have too many values for a tree to sort out by itself."""
FEW_CATEGORIES = 12
FEW_CODES = 32
"""Higher, since codes such as hours and months come in a useful order."""


@dataclass(frozen=True)
class Shape:
    """Sizes and kinds of columns, and of the target."""

    rows: int
    task: str
    """`binary`, `multiclass`, `multilabel` or `regression`."""
    outputs: int = 1
    """Classes if multiclass, else targets."""
    numbers: tuple[str, ...] = ()
    """The columns of `NUMERIC`."""
    categories: tuple[tuple[str, int], ...] = ()
    """The columns of `CATEGORIES`, each with its count of distinct values."""
    codes: tuple[tuple[str, int], ...] = ()
    """The columns of `CODES`, each with its count of distinct values."""
    texts: tuple[tuple[str, int], ...] = ()
    """Columns of free text, each with its mean length. Those that repeat are categories too."""
    has_gaps: bool = False
    """Whether a numeric column has gaps in the training rows. New rows always may."""
    skewed: bool = False
    """Whether the target is a non-negative number with a long right tail."""
    word_pairs: bool = True
    """Whether there is time to count pairs of words, which takes three times as long."""
    steered: bool = False
    """Whether the rows have groups, times or weights."""
    sparse_width: int = 0
    """If not 0, the input is a sparse matrix of this many columns, and none has a name."""
    sparse_filled: float = 0.0
    """For that, or for wide numbers that are mostly zero, how many in a row are not zero."""
    metric: str = ""

    @property
    def has_classes(self) -> bool:
        return self.task != "regression"

    @property
    def width(self) -> float:
        """About how many numbers it takes to hold a row."""
        text = sum(length for _, length in self.texts) / 8
        return max(1, len(self.numbers) + len(self.categories) + text or self.sparse_filled)

    @property
    def is_only_text(self) -> bool:
        """Each text brings two numbers, which measure its length."""
        return bool(self.texts) and len(self.numbers) + len(self.categories) <= 2 * len(self.texts)

    @property
    def has_several_targets(self) -> bool:
        return self.task != "multiclass" and self.outputs > 1

    @property
    def column_lists(self) -> dict[str, tuple[str, ...]]:
        """The names behind each constant that stands for a list of columns."""
        many = [name for name, count in self.categories if count > FEW_CATEGORIES]
        many += [name for name, count in self.codes if count > FEW_CODES]
        return {
            CATEGORIES.name: tuple(name for name, _ in self.categories),
            CODES.name: tuple(name for name, _ in self.codes),
            MANY_VALUED.name: tuple(many),
        }

    @property
    def constants(self) -> dict[str, Value]:
        selector = call("sklearn.compose.make_column_selector", dtype_include="number")
        return {**self.column_lists, NUMERIC.name: selector}
