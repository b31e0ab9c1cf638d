"""A program in any language as a subject: one JSON request a line, and one answer a line."""

import json
import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

lazy import msgspec

from mlecheck.errors import UsageError, unknown
from mlecheck.subjects.command_lines import MOST_BYTES, START_UP, Conversation, Silence
from mlecheck.subjects.paths import shortened, shortened_program, without_paths
from mlecheck.subjects.process import Process
from mlecheck.subjects.subject import Reply, Subject
from mlecheck.subjects.targets import path_literal
lazy from mlecheck.core.keywords import KEYWORDS
lazy from mlecheck.subjects.answer import REPORTED
lazy from mlecheck.subjects.invoke import invoke

R_HELPER = {"MLECHECK_R": str(Path(__file__).with_name("serve.R"))}

_DEFINITION = """import json, os, subprocess
program = subprocess.Popen([{words}], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def fit(*arguments, **keywords):
    request = json.dumps(dict(zip({arguments!r}, arguments), **keywords), default=lambda a: a.tolist())
    print(request.replace("-Infinity", "null").replace("Infinity", "null"), file=program.stdin, flush=True)
    return next((line for line in program.stdout if line.lstrip().startswith("{{")), "no answer")"""
# R's helper is found in the installed package, without importing it.
_FIND_HELPER = """import importlib.util, os
package = importlib.util.find_spec("mlecheck").submodule_search_locations[0]
os.environ.setdefault("MLECHECK_R", os.path.join(package, "subjects", "serve.R"))
"""


def _split(command: str) -> list[str]:
    """As a POSIX shell would. Where a backslash separates folders, it escapes nothing."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", lexer.escape.replace(os.sep, "")
    return list(lexer)


def _words(command: str | Sequence[str]) -> list[str]:
    try:
        words = _split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
    except (ValueError, TypeError) as error:
        raise UsageError(f"cannot split the command {command!r} into words: {error}") from None
    if not words:
        raise UsageError('the command is empty. Name a program and its arguments, such as "Rscript fit.R"')
    return [os.path.expanduser(word) if word.startswith("~/") else word for word in words]


def _is_r(words: Sequence[str]) -> bool:
    return os.path.basename(words[0]) in ("R", "Rscript") or words[-1].lower().endswith(".r")


def _arguments_in_r(words: Sequence[str]) -> list[str]:
    """The arguments of the function that R's helper serves, from a run of the program with no request.

    There are none if it does not use the helper, or cannot start. The first request then shows what is wrong.
    """
    try:
        process = Process(words, os.environ | R_HELPER | {"MLECHECK_R_SIGNATURE": "1"})
    except OSError, ValueError:
        return []
    with closing(process), process.within(START_UP):
        process.stdin.close()
        output = process.stdout.read(MOST_BYTES)
    signature = re.search(rb'^\{"\.arguments":(\{[^{}]*\})\}', output, re.MULTILINE)
    return list(json.loads(signature[1].decode(errors="replace"))) if signature else []


def _reply(answer: dict[str, Any], names: Collection[str]) -> Reply:
    warnings = answer.pop("warnings", None) or []
    refusal, error = answer.pop("refused", None), answer.pop("error", None)
    if error is not None:
        reply = Reply("raised", message=f"reported an error: {error}"[:1000])
    elif refusal is not None:
        reply = Reply("refused", message=f"declined: {refusal}"[:1000])
    else:
        reply = invoke(lambda: answer, {}, {}, names)
    reply.warnings = [str(warning)[:300] for warning in (warnings if isinstance(warnings, list) else [warnings])][:5]
    return reply


class Command(Subject):
    """The command is split into words, and never handed to a shell."""

    typed = False
    lacks_keyword = "the keyword is not among those that the command accepts"

    def __init__(
        self, command: str | Sequence[str], accepts: str | Sequence[str] = (), name: str | None = None
    ) -> None:
        self.words = _words(command)
        given = accepts.split(",") if isinstance(accepts, str) else accepts or ()
        self._accepts = [keyword.strip() for keyword in given if keyword.strip()]
        self._needs_signature = not self._accepts and _is_r(self.words)
        program, *rest = self.words
        self._shown = [shortened_program(program)]
        self._shown += [shortened(word) if os.path.isabs(word) else without_paths(word) for word in rest]
        self._arguments = ["x"]
        self.name = name or shlex.join(self._shown)
        self.source = {"command": self._shown, "accepts": self._accepts}
        self._talk: Conversation | None = None
        self._answered = False
        self._copy = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_talk": None, "_copy": True}

    def start(self) -> None:
        if self._talk is None:
            try:
                self._talk = Conversation(self.words, os.environ | R_HELPER)
            except (OSError, ValueError) as error:
                why = getattr(error, "strerror", error)
                raise UsageError(f"cannot run {self.words[0]!r}: {why}. The command is not given to a shell") from None

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        self._arguments = list(arguments)
        if self._needs_signature:
            self._needs_signature = False
            self._accepts += [name for name in _arguments_in_r(self.words)[len(arguments) :] if name in KEYWORDS]
        for keyword in self._accepts:
            if keyword not in KEYWORDS:
                raise unknown("keyword in `accepts`:", keyword, KEYWORDS)
        return dict.fromkeys(self._accepts, False)

    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        self.start()
        talk = self._talk
        assert talk
        # msgspec writes the shortest digits that read back exactly, and an infinity as null.
        request = {**args, **keywords}
        line = msgspec.json.encode(request, enc_hook=lambda array: array.tolist())
        keys = {*names, "refused", "error"} - {*REPORTED}  # A line with only a `loglik` is a log of progress.
        try:
            answer = talk.ask(line, keys, timeout, patient=self._answered)
        except Silence as silence:
            output = talk.output()
            self.close()
            if silence.outcome == "hung" and not talk.listened:
                silence.message = f"read nothing from its standard input in {timeout + START_UP:g} s"
            # A copy in another process cannot know that its first request is the run's first.
            untried = not self._answered and not (self._copy and talk.listened)
            if silence.outcome == "garbled" or (untried and (silence.outcome == "died" or not talk.listened)):
                when = "" if silence.outcome == "garbled" else " before its first answer"
                raise UsageError(f"{self.name} {silence.message}{when}\n{output}".strip()) from None
            return Reply(silence.outcome, message=silence.message, output=output)
        self._answered = True
        signature = answer.pop(".arguments", None)
        reply = _reply(answer, names)
        reply.output = talk.output()
        if talk.strayed:
            self._note("Lines on its standard output that were not answers were skipped.")
        if isinstance(signature, dict) or signature == []:  # R writes an empty mapping as a list.
            self._compare_signature(signature or {}, len(args), keywords, reply)
        return reply

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes = [*self.notes, note]

    def _compare_signature(
        self, has_default: Mapping[str, bool], positional: int, sent: Collection[str], reply: Reply
    ) -> None:
        """R's helper lists the function's arguments. A call that does not suit them is no fault of the fit."""
        named = [name for name in list(has_default)[positional:] if name != "..."]
        if reply.outcome == "refused":
            if "..." not in has_default and len(has_default) < positional:
                raise UsageError(f"the function of {self.name} must take {', '.join(self._arguments)}, by position")
            for keyword in sent:
                # R matches an argument by the start of its name.
                if "..." not in has_default and not any(name.startswith(keyword) for name in has_default):
                    raise UsageError(f"`accepts` names {keyword}, but the function of {self.name} has no such argument")
            for name in named:
                if not has_default[name] and name not in sent and f'"{name}"' in reply.message:
                    raise UsageError(
                        f"the function of {self.name} needs a default for `{name}`. A keyword is passed only in the "
                        "cases that use it"
                    )
        if untested := [name for name in named if name in KEYWORDS and name not in self._accepts]:
            self._note(
                f"Its function takes {', '.join(untested)}, which this run never passed. "
                f"To test that, give --accepts {','.join([*self._accepts, *untested])}."
            )

    def close(self) -> bool:
        talk, self._talk = self._talk, None
        try:
            if talk:
                talk.close()
        except Silence as silence:
            raise UsageError(f"{self.name} {silence.message}") from None
        return True

    def definition(self) -> str:
        program = _DEFINITION.format(words=", ".join(map(path_literal, self._shown)), arguments=self._arguments)
        return _FIND_HELPER + program if _is_r(self.words) else program
