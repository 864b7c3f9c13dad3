"""A cell's code as top-level statements of plain Python, with the names that each sets and mentions."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

LONGEST_PARSED = 1_000_000  # characters

_FILE = "<notebook>"
_WRAPPERS = re.compile(r"\A\s*%%(?:time|capture)\b.*|^([ \t]*)%time +", re.M)
_BARE_INSTALL = re.compile(r"^(?=(?:pip3?|conda|mamba|uv pip) +(?:-\S+ +)*(?:un)?install\b)", re.M)
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PARSER = threading.Lock()  # Some releases of Python 3.11 fail when two threads parse at once.

warnings.filterwarnings("ignore", module=_FILE)  # Such as for "\d" in a student's string.


@dataclass(frozen=True)
class Statement:
    """`sets` leaves out what is imported. A `preamble` is an import, a magic or a shell command."""

    source: str
    sets: frozenset[str]
    mentions: frozenset[str]
    preamble: bool = False


def parse(code: str) -> ast.Module:
    """As `ast.parse`, from any thread."""
    with _PARSER:
        return ast.parse(code, _FILE)


@lru_cache(maxsize=200)  # Most cells are met twice: as issued, and as handed in.
def split(cell: str) -> Sequence[Statement]:
    """A cell that cannot be parsed stays whole, to fail when it is run."""
    code = _BARE_INSTALL.sub("!", _WRAPPERS.sub(r"\1", cell))
    try:
        if len(code) <= LONGEST_PARSED:
            return [_statement(node) for node in _as_python(code).body]
    except Exception:  # IPython's tokeniser and Python's parser have many ways to refuse.
        pass
    sets = re.findall(r"^(?:def )?(\w+) ?[(=]", code, re.M)
    return [Statement(code, frozenset(sets), frozenset(re.findall(r"\w+", code)))]


def names_set(code: str) -> frozenset[str]:
    """The names to which the code assigns at its top level."""
    return frozenset(name for statement in split(code) for name in statement.sets)


def _as_python(code: str) -> ast.Module:
    try:
        return parse(code)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        return parse(TransformerManager().transform_cell(code))


def _statement(node: ast.stmt) -> Statement:
    mentions = frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
    sets = frozenset(_assigned(node))
    preamble = isinstance(node, ast.Import | ast.ImportFrom) or ("get_ipython" in mentions and not sets)
    for call in [part for part in ast.walk(node) if isinstance(part, ast.Call) and _takes_scalars(part)]:
        call.args = [_as_scalar(argument) for argument in call.args]
    return Statement(ast.unparse(node), sets, mentions, preamble)


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, _OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _takes_scalars(call: ast.Call) -> bool:
    match call.func:
        case ast.Name("float" | "int"):
            return True
        case ast.Attribute(ast.Name("math"), name):
            return name not in ("fsum", "prod", "dist", "sumprod")
    return False


def _as_scalar(argument: ast.expr) -> ast.expr:
    """`notebook_habits` defines the function that this calls."""
    if isinstance(argument, ast.Starred):
        return argument
    return ast.Call(ast.Name("_tangents_scalar", ast.Load()), [argument], [])
