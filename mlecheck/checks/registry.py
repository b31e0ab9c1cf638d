"""The checks, studies and diagnoses, found in their folders."""

import importlib
import pkgutil
from types import ModuleType
from typing import Any

from mlecheck.checks import diagnoses, exact, statistical
from mlecheck.checks.check import Check
from mlecheck.checks.diagnosis import Diagnosis
from mlecheck.checks.study import Study


def _found(package: ModuleType, kind: type) -> dict[str, Any]:
    names = [f"{package.__name__}.{module.name}" for module in pkgutil.iter_modules(package.__path__)]
    members: list[Any] = [member for name in names for member in vars(importlib.import_module(name)).values()]
    ranked: list[Any] = [member for member in members if isinstance(member, kind)]
    return {member.name: member for member in sorted(ranked, key=lambda member: member.rank)}


CHECKS: dict[str, Check] = _found(exact, Check)
STUDIES: dict[str, Study] = _found(statistical, Study)
DIAGNOSES: dict[str, Diagnosis] = _found(diagnoses, Diagnosis)
