"""Mutation testing with mutmut's operators. It prints each mutant that the tests let through.

    pip install mutmut
    python benchmarks/mutants.py mlecheck/checks/trial.py ... --tests tests/checks/exact ...

mutmut's own runner passes over decorated functions and constants, and every check is one. Text, and changes that
only put None in a value's place, are left out. No file is changed: each mutant is imported in a forked process.
"""

import argparse
import importlib.machinery
import os
import signal
import sys
from pathlib import Path

import hypothesis.strategies  # noqa: F401
import libcst
import mpmath  # noqa: F401
import pytest
import scipy.stats  # noqa: F401
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

LEFT_OUT = ("string", "argument.removal", "lambda")
PATIENCE = 60  # Seconds of processor time, after which a mutant counts as killed.
FLAGS = "-xq --assert=plain --tb=no --mlecheck-html=/dev/null -p mlecheck.pytest_plugin -p no:cacheprovider".split()  # noqa: SIM905


class Nodes(libcst.CSTVisitor):
    def __init__(self):
        self.found = []

    def on_visit(self, node):
        self.found.append(node)
        return not isinstance(node, libcst.Annotation | libcst.FormattedString | libcst.Assert | libcst.ImportFrom)


def mutants(source):
    wrapper, nodes = MetadataWrapper(libcst.parse_module(source)), Nodes()
    module, places = wrapper.module, wrapper.resolve(PositionProvider)
    module.visit(nodes)
    for node in nodes.found:
        for kind, name, operator in mutation_operators:
            if isinstance(node, kind) and name != "assignment" and not name.startswith(LEFT_OUT):
                for changed in operator(node):
                    yield places[node].start.line, module.deep_replace(node, changed).code


def survives(path, source, tests):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    loader, original = importlib.machinery.SourceFileLoader, importlib.machinery.SourceFileLoader.get_code
    loader.get_code = lambda self, name: compile(source, path, "exec") if self.path == path else original(self, name)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        os._exit(pytest.main([*FLAGS, *tests]))
    finally:
        os._exit(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="each FILE, or FILE:LINE,LINE to mutate only those lines")
    parser.add_argument("--tests", nargs="+", required=True)
    options = parser.parse_args()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.path.insert(0, os.getcwd())
    if not survives("", "", options.tests):
        sys.exit("the tests fail with no mutant")
    for file, _, chosen in (one.partition(":") for one in options.files):
        source, survivors = Path(file).read_text("utf-8"), 0
        made = [(line, code) for line, code in mutants(source) if not chosen or str(line) in chosen.split(",")]
        for line, code in made:
            if survives(os.path.abspath(file), code, options.tests):
                survivors += 1
                print(f"{file}:{line}: {code.splitlines()[line - 1].strip()}", flush=True)
        print(f"{file}: {survivors} of {len(made)} survive", flush=True)


if __name__ == "__main__":
    main()
