"""The `crowdlearn` command. Its modules import the heavy libraries only once they are run."""

import os
import sys

from typer import Typer

from crowdlearn.cli.common import say
from crowdlearn.cli.fit import fit
from crowdlearn.cli.grammar import grammar
from crowdlearn.cli.inspect import inspect
from crowdlearn.cli.learn import crowd, learn
from crowdlearn.cli.predict import predict
from crowdlearn.cli.project import app as project
from crowdlearn.cli.refit import refit
from crowdlearn.cli.score import score
from crowdlearn.errors import InputError

BAD_INPUT = 2

app = Typer(
    name="crowdlearn",
    help="Give it a table and a target; it writes a short, standalone scikit-learn program.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (fit, predict, score, refit, inspect, learn, crowd, grammar):
    app.command()(command)
app.add_typer(project, name="project")


def main() -> None:
    # Parallel work is done by processes, and a library that starts no threads imports faster.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="crowdlearn")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(BAD_INPUT)
