"""The runner. An experiment is a module with `add_arguments(parser)` and `main(args)`."""

import argparse
from importlib import import_module
from pkgutil import iter_modules

from benchmarks import experiments


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    commands = parser.add_subparsers(required=True)
    for _, name, _ in iter_modules(experiments.__path__):
        experiment = import_module(f"{experiments.__name__}.{name}")
        command = commands.add_parser(name.replace("_", "-"), help=experiment.__doc__)
        experiment.add_arguments(command)
        command.set_defaults(main=experiment.main)
    args = parser.parse_args()
    args.main(args)


if __name__ == "__main__":
    main()
