"""Mutation testing of checks/ and reference/, with mutmut's operators.

    pip install mutmut
    python benchmarks/mutants.py [FILE ...] [--tests PATH ...] [--only LIST]

It prints each mutant that the tests let through and that survivors.txt does not explain, and then exits with 1.

mutmut's own runner passes over decorated functions and constants, and every check is one. Here the tests run once, to
learn which of them reach each line. Each mutant then meets those tests in a forked process, so no file is changed.
Text, and changes that only put None in a value's place, are left out.
"""

import argparse
import ast
import difflib
import gc
import inspect
import mmap
import os
import re
import signal
import sys
import time
from collections import Counter, defaultdict
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

import libcst
import pytest
from _pytest.runner import runtestprotocol
from mutmut.mutation.mutators import mutation_operators

FILES = sorted(map(str, [*Path("mlecheck/checks").rglob("*.py"), *Path("mlecheck/reference").rglob("*.py")]))
TESTS = [
    *("tests/checks", "tests/reference", "tests/engine/test_verify.py"),
    *("tests/families/test_defined.py", "tests/families/test_scipy_stats.py"),
]
EXPLAINED = Path(__file__).with_name("survivors.txt")
LEFT_OUT = ("string", "argument.removal", "lambda")
FLAGS = ["-qq", "--assert=plain", f"--mlecheck-html={os.devnull}", "-p", "no:cacheprovider"]
BROKE = 3
PATIENCE = 20  # Seconds of processor time past the budget, after which a mutant counts as one that hangs.


class Mutant(NamedTuple):
    file: str
    line: int
    function: str  # Empty outside any.
    source: str
    change: str

    @property
    def explained(self):
        wholes = tuple(entry.removesuffix("*") for entry in listed(EXPLAINED) if entry.endswith("*"))
        return str(self) in listed(EXPLAINED) or str(self).startswith(wholes)

    def __str__(self):
        return f"{self.file.removeprefix('mlecheck/')}:{self.function}: {self.change}"


class Nodes(libcst.CSTVisitor):
    def __init__(self):
        self.found = []

    def on_visit(self, node):
        self.found.append(node)
        return not isinstance(node, libcst.Annotation | libcst.FormattedString | libcst.Assert | libcst.ImportFrom)


def marked(old, new):
    """A line, with its change as ⟦old → new⟧."""
    old, new = (re.findall(r"[\w.]+|[<>=!*/+-]+|.", line.split("  # ")[0].strip()) for line in (old, new))
    edits = [edit for edit in difflib.SequenceMatcher(None, old, new, False).get_opcodes() if edit[0] != "equal"]
    (_, start, _, since, _), (_, _, end, _, until) = edits[0], edits[-1]
    return "".join([*old[:start], "⟦", *old[start:end], " → ", *new[since:until], "⟧", *old[end:]])


def mutants(file):
    source = Path(file).read_text("utf-8")
    module, nodes, lines = libcst.parse_module(source), Nodes(), source.splitlines()
    module.visit(nodes)
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for node in nodes.found:
        for kind, name, operator in mutation_operators:
            if isinstance(node, kind) and name != "assignment" and not name.startswith(LEFT_OUT):
                for code in (module.deep_replace(node, changed).code for changed in operator(node)):
                    pairs = enumerate(zip(lines, [*code.splitlines(), ""], strict=False), 1)
                    line, change = next((at, marked(old, new)) for at, (old, new) in pairs if old != new)
                    within = (one.name for one in functions if one.body[0].lineno <= line <= one.end_lineno)
                    yield Mutant(file, line, next(within, ""), code, change)


def bodies(code):
    """The code of each function that is not inside another."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from [inner] if inner.co_flags & inspect.CO_NEWLOCALS else bodies(inner)


def first_failure(items):
    for item, following in zip(items, [*items[1:], None], strict=False):
        if any(report.failed for report in runtestprotocol(item, log=False, nextitem=following)):
            return item
    return None


def swap(mutant, functions):
    """Put a mutant in place of a function that is already imported."""
    path = os.path.abspath(mutant.file)
    old, new = (bodies(compile(text, path, "exec")) for text in (Path(path).read_text("utf-8"), mutant.source))
    swaps = dict(zip(old, new, strict=True))
    for function in functions[path]:
        function.__code__ = swaps.get(function.__code__, function.__code__)


def passes_afresh(mutant, items):
    """For a mutant in a constant, a default or a decorator, which acts when the project is imported."""
    own = (os.path.abspath("mlecheck"), os.path.abspath("tests"), *(str(item.path) for item in items))
    for name, module in list(sys.modules.items()):
        if (vars(module).get("__file__") or "").startswith(own):
            del sys.modules[name]
    path, original = os.path.abspath(mutant.file), SourceFileLoader.get_code
    code = compile(mutant.source, path, "exec")
    SourceFileLoader.get_code = lambda self, name: code if self.path == path else original(self, name)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    return pytest.main([*FLAGS, "-x", "--tb=no", *(item.nodeid for item in items)]) == 0


class Run:
    """A pytest plugin that takes the place of its loop over the tests."""

    def __init__(self, made, budget):
        self.made, self.budget, self.survivors = made, budget, []
        self.reach, self.seconds, self.kills = defaultdict(set), {}, Counter()
        self.tables = set()  # Tests that call nothing, and so only read constants.

    def trace(self, item):
        files = {os.path.abspath(file): file for file in FILES}

        def tracer(frame, event, _):
            if file := files.get(frame.f_code.co_filename):
                self.reach[file, frame.f_lineno].add(item)
                self.tables.discard(item)
                return tracer
            return None

        self.tables.add(item)
        began = time.process_time()
        sys.settrace(tracer)
        failed = first_failure([item])
        sys.settrace(None)
        self.seconds[item] = time.process_time() - began
        if failed:
            pytest.exit(f"{item.nodeid} fails with no mutant", 2)

    def likeliest(self, mutant):
        lines, file = mutant.source.splitlines(), Path(mutant.file)
        constants = [] if mutant.function else re.findall(r"\w+", lines[mutant.line - 1].partition(" = ")[0])
        uses = [at for at, text in enumerate(lines, 1) if at == mutant.line or any(name in text for name in constants)]
        for places in (uses, range(1, len(lines) + 1)):
            if items := set().union(*(self.reach[mutant.file, at] for at in places)):
                break
        if not mutant.function:
            items |= {item for item in self.tables if file.parts[1] in item.path.parts}

        def cost(item):
            near = 3 * (file.parent.name in item.path.parts) + 30 * (file.stem in item.path.stem)
            return (self.seconds[item] + 0.005) / (1 + near + 30 * self.kills[mutant.file, item]), item.nodeid

        spent = 0
        return [item for item in sorted(items, key=cost) if (spent := spent + self.seconds[item]) < self.budget]

    def meet(self, mutant, functions):
        """Whether the mutant survives, and the test that kills it if that is known."""
        self.budget *= 1 if mutant.explained else 10
        signal.setitimer(signal.ITIMER_PROF, self.budget + PATIENCE)
        if not (mutant.function and self.reach[mutant.file, mutant.line]):
            return passes_afresh(mutant, self.likeliest(mutant)), None
        swap(mutant, functions)
        killer = first_failure(self.likeliest(mutant))
        return killer is None, killer

    def pytest_runtestloop(self, session):
        for item in session.items:
            self.trace(item)
        functions = defaultdict(list)
        for function in (one for one in gc.get_objects() if type(one) is FunctionType):
            functions[function.__code__.co_filename].append(function)
        gc.freeze()
        session.config.option.tbstyle = "no"
        killers, running = memoryview(mmap.mmap(-1, 4 * len(self.made))).cast("i"), {}
        for at, mutant in enumerate([*self.made, None]):
            while len(running) >= (os.cpu_count() if mutant else 1):
                child, status = os.wait()
                if (done := running.pop(child, None)) is None:
                    continue
                if os.waitstatus_to_exitcode(status) == BROKE:
                    pytest.exit(f"could not try {self.made[done]}", 2)
                if killers[done]:
                    self.kills[self.made[done].file, session.items[killers[done] - 1]] += 1
                self.survivors += [done] * (not status)
            if mutant and (child := os.fork()):
                running[child] = at
            elif mutant:
                try:
                    survives, killer = self.meet(mutant, functions)
                    killers[at] = session.items.index(killer) + 1 if killer else 0
                    os._exit(not survives)
                finally:
                    os._exit(BROKE)
        if unsteady := first_failure(list({item for _, item in self.kills})):
            pytest.exit(f"{unsteady.nodeid} fails when it runs again, so its kills mean nothing", 2)
        return True


def listed(path):
    return {line for line in Path(path).read_text("utf-8").splitlines() if line and not line.startswith("#")}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", default=FILES)
    parser.add_argument("--tests", nargs="+", default=TESTS)
    parser.add_argument("--only", type=listed, help="survivors.txt or an earlier output, to try just those mutants")
    parser.add_argument(
        "--budget", type=float, default=1.5, help="seconds of tests for a listed mutant; others get ten times that"
    )
    options = parser.parse_args()
    sys.path.insert(0, os.getcwd())
    made = [one for file in options.files for one in mutants(file) if options.only is None or str(one) in options.only]
    run = Run(made, options.budget)
    if pytest.main([*FLAGS, *options.tests], [run]):
        sys.exit(2)
    survivors = [made[at] for at in sorted(run.survivors)]
    left = [one for one in survivors if not one.explained]
    for mutant in left:
        print(mutant)
    for file, count in Counter(mutant.file for mutant in made).items():
        print(f"# {file}: {sum(one.file == file for one in survivors)} of {count} survive")
    print(f"# {len(survivors)} of {len(made)} survive, and {len(left)} of those are not explained")
    sys.exit(bool(left))


if __name__ == "__main__":
    main()
