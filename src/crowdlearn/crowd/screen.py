"""Read a script or notebook, and decide without running it whether it is worth a run."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from crowdlearn.crowd.troubles import NETWORK

MOST_BYTES = 50_000_000
MOST_CHARACTERS = 200_000
NETWORK_MODULES = {
    *["aiohttp", "boto3", "ftplib", "gdown", "http", "httpx", "kaggle", "kagglehub", "openml"],
    *["pandas_datareader", "paramiko", "requests", "smtplib", "socket", "telnetlib", "urllib"],
    *["urllib2", "urllib3", "wget", "xmlrpc", "yfinance"],
}
NETWORK_CALL = re.compile(r"(.*\.)?(fetch_\w+|download|urlopen|urlretrieve|load_dataset)")
ADDRESS = re.compile(r"\s*[a-z][a-z0-9+]*://", re.IGNORECASE)
SHELL_CALL = re.compile(
    r"get_ipython\(\)\.\w+|subprocess\.\w+|os\.(system|popen|chdir)|check_output|check_call|Popen"
)
LISTING_CALL = re.compile(r"(os\.)?(listdir|walk|scandir)")
LEARNING_CALL = re.compile(r"(.*\.)?(fit|train|cv|cross_val\w+)")
BUNDLED_CALL = re.compile(r"(.*\.)?load_(boston|breast_cancer|diabetes|digits|iris|linnerud|wine)")
# Shell lines and magics (also when assigned), calls for help, and Python 2's print statements.
NOT_PYTHON = re.compile(
    r"^([ \t]*)((\w+ *= *)?(!(?!=)|%%?[A-Za-z])|(pip|conda) install|\?|[\w.]+\?+$"
    r"|print[ \t]+[^( ])(.*\\\n)*.*",
    re.MULTILINE,
)
LIBRARIES = {"sklearn", "xgboost", "lightgbm", "catboost"}


class Unusable(Exception):
    """Why a program is not run: a short reason, and perhaps the thing at fault."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


@dataclass(frozen=True)
class Screened:
    source: str
    """In one standard layout, without comments, shell lines and directory listings."""
    strings: frozenset[str]
    """Its string literals, among which are the names of its files and columns."""
    modules: frozenset[str]
    uses_bundled_table: bool


def screen(path: Path) -> Screened:
    """Raise `Unusable` for a program that cannot be read, learns nothing or uses the network."""
    try:
        tree = _Clean().visit(_parse(path))
        source = ast.unparse(tree)
    except (OSError, ValueError, LookupError, TypeError, RecursionError, MemoryError) as error:
        raise Unusable("cannot be read", str(error)) from error
    nodes = list(ast.walk(tree))
    modules, called = _imported(nodes), _called(nodes)
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    strings = frozenset(value for value in constants if isinstance(value, str))
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    foreign = [name for name in called if name.removeprefix("self.") not in defined]
    reaches = [
        *(modules & NETWORK_MODULES),
        *filter(NETWORK_CALL.fullmatch, foreign),
        *filter(ADDRESS.match, strings),
    ]
    if reaches:
        raise Unusable(NETWORK, min(reaches))
    if not modules & LIBRARIES or not any(map(LEARNING_CALL.fullmatch, called)):
        raise Unusable("fits no learner")
    return Screened(source, strings, frozenset(modules), any(map(BUNDLED_CALL.fullmatch, called)))


def _parse(path: Path) -> ast.Module:
    if path.stat().st_size > MOST_BYTES:
        raise Unusable("is too long", f"over {MOST_BYTES:,} bytes")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    cells = _code_cells(text) if path.suffix == ".ipynb" else [text]
    if sum(map(len, cells)) > MOST_CHARACTERS:
        raise Unusable("is too long", f"over {MOST_CHARACTERS:,} characters of code")
    statements, errors = [], []
    for cell in cells:
        try:
            statements += _parse_cell(cell)
        except SyntaxError as error:
            errors.append(f"line {error.lineno}: {error.msg}")
    if errors and not statements:
        raise Unusable("is not valid Python", errors[0])
    return ast.Module(statements, [])


def _code_cells(text: str) -> list[str]:
    notebook = json.loads(text)
    if "worksheets" in notebook:  # The format before 2015.
        cells, key = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]], "input"
    else:
        cells, key = notebook["cells"], "source"
    return ["".join(cell[key]) for cell in cells if cell["cell_type"] == "code"]


def _parse_cell(cell: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(cell).body
        except SyntaxError:
            if re.match(r"\s*%%(?!time|capture)", cell):
                return []
            cell = re.sub(r"(?m)^([ \t]*(\w+ *= *)?)%time[ \t]+", r"\1", cell)
            return ast.parse(NOT_PYTHON.sub(r"\1pass", dedent(cell))).body


def _imported(nodes: list[ast.AST]) -> set[str]:
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def _called(nodes: list[ast.AST]) -> set[str]:
    return {_dotted(node.func) for node in nodes if isinstance(node, ast.Call)}


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return f"{_dotted(node.func)}()"
    return node.id if isinstance(node, ast.Name) else ""


class _Clean(ast.NodeTransformer):
    """Shell calls give no output, directory listings are empty, and docstrings go."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = _dotted(node.func)
        if LISTING_CALL.fullmatch(name):
            return ast.List([], ast.Load())
        if SHELL_CALL.fullmatch(name):
            return ast.Constant(b"")
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        return ast.Pass() if isinstance(node.value, ast.Constant) else node
