"""A Sphinx extension that writes the library reference from the docstrings, as Markdown that a notebook can show."""

import importlib
import inspect
import re
from functools import cached_property
from typing import Any

from docutils import nodes
from sphinx.util import logging

logger = logging.getLogger(__name__)

MARKER = re.compile(r"^```\{library\} +([\w.]+)[ \t]*\n(.*?)```[ \t]*$", re.M | re.S)
"""A block that names a module, and lists names from it. With no names it takes the module's `__all__`."""


class UndocumentedError(Exception):
    """A public name has no docstring."""


def setup(app: Any) -> dict[str, Any]:
    def expand(_app: Any, page: str, source: list[str]) -> None:
        try:
            app.env.temp_data["tangents_entries"] = [
                f"{module}.{name}"
                for module, names in MARKER.findall(source[0])
                for name in _documented(module, names.split())
            ]
            source[0] = MARKER.sub(lambda block: entries(block[1], block[2].split()), source[0])
        except UndocumentedError as error:
            logger.warning(f"{error} is public, so give it a docstring.", location=page)
            source[0] = MARKER.sub("", source[0])

    def anchor(_app: Any, doctree: nodes.document) -> None:
        anchor_by_name(doctree, app.env.temp_data.get("tangents_entries", []))

    app.connect("source-read", expand, priority=400)
    app.connect("doctree-read", anchor, priority=400)  # Before the contents are collected.
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def entries(module_name: str, names: list[str]) -> str:
    blocks = []
    for name, thing in _documented(module_name, names).items():
        blocks += [f"### `{name}`", _call(f"{module_name}.{name}", thing), _prose(thing), *_members(thing)]
    return "\n\n".join(filter(None, blocks))


def anchor_by_name(doctree: nodes.document, full_names: list[str]) -> None:
    """Make each entry's name its anchor, as it is spelt: docutils would give `Adjoint` the anchor of `adjoint`.

    The full name is an anchor too, and stands in for the name if an earlier entry or a heading has the same name.
    """
    if not full_names:
        return
    sections = list(doctree.findall(nodes.section))
    of_entries = [section for section in sections if isinstance(section[0].children[0], nodes.literal)]
    taken = {id_ for section in sections if section not in of_entries for id_ in section["ids"]}
    names = {full_name.rpartition(".")[2] for full_name in full_names}
    for section, full_name in zip(of_entries, full_names, strict=False):  # An undocumented name leaves none.
        name = full_name.rpartition(".")[2]
        automatic = [id_ for id_ in section["ids"] if id_ not in names]
        section["ids"] = [full_name, *automatic] if name in taken else [name, full_name, *automatic]
        taken.add(name)


def _documented(module_name: str, names: list[str]) -> dict[str, Any]:
    """The functions, classes and modules among `names`."""
    module = importlib.import_module(module_name)
    things = {
        name: getattr(module, name, None) or importlib.import_module(f"{module_name}.{name}")
        for name in names or module.__all__
    }
    return {
        name: thing
        for name, thing in things.items()
        if inspect.isfunction(thing) or inspect.isclass(thing) or inspect.ismodule(thing)
    }


def _members(thing: Any) -> list[str]:
    """The public methods and properties of a class, or functions of a module."""
    found = []
    for name, member in inspect.getmembers(thing) if not inspect.isfunction(thing) else []:
        function = _function_of(member)
        ours = inspect.isfunction(function) and function.__module__.startswith("lib.")
        if inspect.ismodule(thing):
            ours = ours and function.__module__ == thing.__name__
        if ours and (name == "__call__" or not name.startswith("_")):
            called = (
                ""
                if isinstance(member, property | cached_property)
                else f"({', '.join(_arguments(function))})"
            )
            shown = f"{'self' if name == '__call__' else '.' + name}{called}"
            found.append(f"`{shown}`: {_prose(function)}")
    return found


def _function_of(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    return member.__func__ if inspect.ismethod(member) else member


def _call(name: str, thing: Any) -> str:
    if inspect.ismodule(thing) or (inspect.isclass(thing) and issubclass(thing, BaseException)):
        return ""
    arguments = _arguments(thing)
    line = f"{name}({', '.join(arguments)})"
    if len(line) > 80:
        line = f"{name}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"
    return f"```python\n{line}\n```"


def _arguments(thing: Any) -> list[str]:
    shown: list[str] = []
    for p in inspect.signature(thing).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(earlier.startswith("*") for earlier in shown):
            shown.append("*")
        if p.name not in ("self", "cls"):
            shown.append(str(p.replace(annotation=p.empty)))
    return shown


def _prose(thing: Any) -> str:
    """A docstring, with everything but its code taken literally."""
    # A dataclass or a named tuple without a docstring is given its own signature for one.
    if not thing.__doc__ or thing.__doc__.startswith(f"{thing.__name__}("):
        raise UndocumentedError(getattr(thing, "__qualname__", thing.__name__))
    paragraphs = inspect.cleandoc(thing.__doc__).split("\n\n")
    # Markdown shows an indented block as it stands, backslashes and all.
    return "\n\n".join(text if text.startswith("    ") else _escaped(text) for text in paragraphs)


def _escaped(paragraph: str) -> str:
    parts = re.split(r"(`[^`]+`)", paragraph)
    return "".join(
        part if i % 2 else re.sub(r"([\\*_$<\[\]|])", r"\\\1", part) for i, part in enumerate(parts)
    )
