"""The whole of `pipeline.py`: a program, with the reading and the main that it needs."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ruff import find_ruff_bin

from crowdlearn.program.inlining import is_helper, names_in
from crowdlearn.program.printer import Constants, Printer
from crowdlearn.program.tree import Constant, Program, calls
from crowdlearn.table import tidy

_DOCSTRING = '''"""{summary}

To retrain it and predict: python pipeline.py TRAIN NEW OUT.csv
"""'''

_DIVIDER = "# Nothing below is particular to this table: it is what no library has.\n"
_USUAL_IMPORTS = ("import sys", "import warnings", "import numpy as np", "import pandas as pd")
_FIXES = "I,F401,F811,RET504"
"""Ruff's rules for the order of imports, unused ones, and a value named only to be returned."""

_MAIN = """def main(train_path, new_path, out_path):
    {quiet}model = build_pipeline().fit(*split_target(read_table(train_path)))
    predictions = model.predict(read_table(new_path))
    pd.DataFrame(predictions, columns={columns}){escape}.to_csv(out_path, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)"""


@dataclass(frozen=True)
class Script:
    """All that the files printed for one table have in common."""

    summary: str
    constants: Constants
    reader: str = ""
    """The source of `read_table`. A sparse matrix has no file to read, and so gets no main."""
    splitter: str = ""
    """The source of `split_target`."""
    escapes: Mapping[str, str] = field(default_factory=dict)
    """How the labels that a spreadsheet would run are written."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """A comment for each named function that needs one."""

    def draft(self, program: Program) -> str:
        """Source that runs, before `polish` lays it out."""
        printer = Printer(self.constants, self.notes)
        printer.expression(replace(program, name="build_pipeline"))
        docstring, readers, main = f'"""{self.summary}"""', [], []
        if self.reader:
            docstring = _DOCSTRING.format(summary=self.summary)
            readers, main = [self.reader, self.splitter], [self._main(printer, program)]
            for name in sorted(names_in(self.splitter) & set(vars(tidy))):
                printer.symbol(f"{tidy.__name__}.{name}")
        imports, constants, functions, helpers = printer.sections()
        head = [docstring, *imports, *_USUAL_IMPORTS, *constants, *readers]
        return "\n".join([*head, *functions, _DIVIDER, *helpers, *main]) + "\n"

    def _main(self, printer: Printer, program: Program) -> str:
        target = printer.expression(Constant("TARGET"))
        quiet = ""
        if any(node.get("max_iter") and not is_helper(node.path) for node in calls(program)):
            warning = printer.symbol("sklearn.exceptions.ConvergenceWarning")
            quiet = f'warnings.simplefilter("ignore", {warning})  # Stopping early is meant.\n    '
        return _MAIN.format(
            quiet=quiet,
            columns=target if isinstance(self.constants["TARGET"], tuple) else f"[{target}]",
            escape=f".replace({dict(self.escapes)!r})" if self.escapes else "",
        )


def polish(drafts: Mapping[str, str]) -> dict[str, str]:
    """Sort the imports of each draft, drop the unused ones, and format it."""
    with TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{place}.py") for place, name in enumerate(drafts)}
        for name, path in paths.items():
            path.write_text(drafts[name], encoding="utf-8")
        for command in (
            ["check", f"--select={_FIXES}", "--fix-only", "--unsafe-fixes"],
            ["format"],
        ):
            arguments = [find_ruff_bin(), *command, "--isolated", "--no-cache", "--quiet", "."]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
        return {name: path.read_text(encoding="utf-8") for name, path in paths.items()}
