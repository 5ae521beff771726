"""Running a Python file, however it was generated."""

import ast
import re
from collections.abc import Callable, Iterator
from inspect import isfunction, signature
from pathlib import Path
from typing import Any

from dtree_rules.analysis.verify.counterpart import Counterpart, of_function
from dtree_rules.analysis.verify.literals import of_generated
from dtree_rules.analysis.verify.rows import Row
from dtree_rules.compiler.identifiers import identifiers
from dtree_rules.compiler.plan import Output, Plan
from dtree_rules.compiler.python import Python
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.schema import Label

_PROMISES: dict[str, Output] = {"Return the shares of": "proba", "Return the number of the": "rule"}


def of_python(model: Model, path: Path, output: Output | None, name: str | None) -> Counterpart:
    source = path.read_bytes()
    namespace: dict[str, Any] = {"__name__": "verified", "__file__": str(path)}
    try:
        exec(compile(source, path, "exec"), namespace)  # noqa: S102 - running it is the job
    except (Exception, SystemExit) as error:  # noqa: BLE001
        raise DtreeError(f"Cannot run {path}: {error!r}") from None
    name = _function_name(namespace, name, path)
    function = namespace[name]
    promised = (
        kind for text, kind in _PROMISES.items() if (function.__doc__ or "").startswith(text)
    )
    output = output or next(promised, "label")
    parameters = list(signature(function).parameters)
    takes_args = parameters != ["row"]
    fresh = Python(Plan(model, output), name, "args" if takes_args else "row")
    call = _with_arguments(function, parameters, fresh) if takes_args else function
    plain = Counterpart(of_function(model, call, output, may_reject=False), (output,))
    scope = rf"_{name}_\d+" if isinstance(model, Ensemble) else name
    found = list(_literals(source, scope))
    expected = list(_literals(fresh.source(), scope))
    return of_generated(model, plain, found, expected, has_trees=bool(found))


def _function_name(namespace: dict[str, Any], name: str | None, path: Path) -> str:
    own = [x for x, f in namespace.items() if isfunction(f) and f.__globals__ is namespace]
    if name and name not in own:
        raise not_among(f"function in {path} called", name, own)
    documented = [x for x in own if (namespace[x].__doc__ or "").startswith("Return ")]
    public = [x for x in own if not x.startswith("_")]
    for names in ([name] if name else [], {"predict"} & {*own}, public, documented):
        if len(names) == 1:
            return str(*names)
    raise DtreeError(f"Cannot tell which function of {path} to check. Give its name= or --name.")


def _with_arguments(function: Any, parameters: list[str], fresh: Python) -> Callable[[Row], Any]:
    unused = [name for name in fresh.schema.by_name if name not in fresh.variables]
    variables = fresh.variables | identifiers(unused, fresh.variables.values())
    columns = {variable: name for name, variable in variables.items()}
    if len(parameters) == 1 and parameters[0] not in columns:
        return lambda row: function(row)
    for parameter in parameters:
        if parameter not in columns:
            raise not_among("column for the argument", parameter, columns)
    names = [columns[parameter] for parameter in parameters]
    return lambda row: function(*[row[name] for name in names])


def _literals(source: str | bytes, scope: str) -> Iterator[tuple[int, Label]]:
    """Those of the functions whose names match, less their docstrings."""
    for function in ast.parse(source).body:
        if isinstance(function, ast.FunctionDef) and re.fullmatch(scope, function.name):
            statements = function.body[bool(ast.get_docstring(function)) :]
            for node in (node for statement in statements for node in ast.walk(statement)):
                match node:
                    case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                        yield node.lineno, -value
                    case ast.Constant(str() | int() | float() as value):
                        yield node.lineno, value
