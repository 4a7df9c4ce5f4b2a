"""Run another interpreter with no network, no home folder, and limits on time and memory."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from crowdlearn.errors import InputError

MEMORY_BYTES = 4 * 2**30
DISK_BYTES = 2**28
OUTPUT_BYTES = 2**23
PROCESSES = 256
WORK = "/sandbox/work"
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"]
ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
WHERE_IS_PYTHON = """
import json, os, pathlib, site, sys
links = [pathlib.Path(sys.executable)]
while links[-1].is_symlink():
    links.append(links[-1].parent / os.readlink(links[-1]))
homes = [sys.prefix, sys.base_prefix, *(link.parent.parent for link in links)]
names = ["bin", "lib", "lib64", "pyvenv.cfg"]
parts = [os.path.abspath(os.path.join(home, name)) for home in homes for name in names]
print(json.dumps([sys.executable, site.getuserbase(), [*parts, site.getusersitepackages()]]))
"""


@dataclass(frozen=True)
class Finished:
    output: str
    errors: str
    timed_out: bool


class Sandbox:
    """Bubblewrap around `python`. Where that cannot be had, only trusted code is run."""

    def __init__(self, python: Path, trust: bool = False) -> None:
        self.python, self._user_base, self._installation = _locate(python)
        self.confines = self._works()
        if not self.confines and not trust:
            raise InputError(
                "There is no sandbox to run these programs in: bubblewrap (`bwrap`) is missing "
                "or not allowed here. Install it, or pass --trust if all the code is your own."
            )

    def run(
        self,
        arguments: Sequence[str],
        seconds: float,
        stdin: str = "",
        inputs: Iterable[Path] = (),
        library: Path | None = None,
    ) -> Finished:
        """Run Python in an empty folder. It can read `inputs` and import from `library`."""
        command = [self.python, "-B", *arguments]
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            home = WORK if self.confines else folder
            environment = {"HOME": home, "TMPDIR": home, "PYTHONPATH": str(library or "")}
            environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "LANG": "C.UTF-8"}
            environment["PYTHONUSERBASE"] = self._user_base
            if self.confines:
                command = self._confined(command, [*inputs, *filter(None, [library])])
                environment["PATH"] = "/usr/bin:/bin"
            else:
                environment = os.environ | environment
            return _run(command, folder, environment, stdin, seconds)

    def _confined(self, command: list[str], inputs: list[Path]) -> list[str]:
        readable = dict.fromkeys([*SYSTEM, *self._installation, *map(str, inputs)])
        return [
            *[shutil.which("bwrap") or "bwrap", *ISOLATION],
            *(word for path in readable for word in ["--ro-bind-try", path, path]),
            *["--proc", "/proc", "--dev", "/dev", "--size", str(DISK_BYTES), "--tmpfs", WORK],
            *(word for path in ["/proc", "/dev", "/"] for word in ["--remount-ro", path]),
            *["--chdir", WORK, "prlimit", "--core=0", f"--as={MEMORY_BYTES}"],
            *[f"--fsize={DISK_BYTES}", f"--nproc={PROCESSES}", *command],
        ]

    def _works(self) -> bool:
        try:
            trial = self._confined([self.python, "-c", ""], [])
            return subprocess.run(trial, capture_output=True, check=False).returncode == 0
        except OSError:
            return False


def _locate(python: Path) -> tuple[str, str, list[str]]:
    """The interpreter, the base of `pip install --user`, and just the folders that it needs."""
    try:
        command = [
            str(python.absolute() if python.is_file() else python),
            "-I",
            "-c",
            WHERE_IS_PYTHON,
        ]
        answer = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
        executable, user_base, folders = json.loads(answer)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        raise InputError(
            f"--python {str(python)!r} does not run. Name a Python interpreter, 3.7 or newer."
        ) from error
    return executable, user_base, [folder for folder in folders if not folder.startswith("/usr/")]


def _run(
    command: list[str], folder: str, environment: dict[str, str], stdin: str, seconds: float
) -> Finished:
    # Files, unlike pipes, obey the size limit, so a flood of output cannot fill our memory.
    with TemporaryFile() as output, TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env=environment,
        )
        timed_out = False
        try:
            process.communicate(stdin.encode(), timeout=seconds)
        except subprocess.TimeoutExpired:
            timed_out = True
        finally:
            _end(process)
        output.seek(0)
        errors.seek(max(0, errors.tell() - 2000))
        texts = [file.read(OUTPUT_BYTES).decode(errors="replace") for file in [output, errors]]
    return Finished(texts[0], texts[1], timed_out)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()
