"""A student's Markdown as HTML, with its pictures and its mathematics as MathML. It needs no script or network."""

import re
from collections.abc import Sequence
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

LONGEST_SHOWN = 100_000  # characters of a cell, besides its pictures
_LONGEST_FORMULA = 5000

_DATA = r"(data:image/[\w.+-]{1,20};base64,[A-Za-z0-9+/=\s]*)"
_PICTURE = re.compile(
    rf"!\[[^\]\n]{{0,300}}\]\(<?{_DATA}>?(?:\"[^\"]{{0,300}}\")?\)|<img\b[^<>]{{0,300}}?{_DATA}[^<>]{{0,300}}>"
    r"|(data:image/[\w.+-]{1,20};base64,[A-Za-z0-9+/=]*)"
)
_ATTACHED = re.compile(r"!\[[^\]\n]{0,300}\]\(attachment:[^)\n]{0,300}\)")  # It is shown after the cell.
_MATHML_TAGS = """math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup
    msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd""".split()
_MATHML_ATTRIBUTES = """display displaystyle mathvariant stretchy fence form separator accent accentunder largeop
    movablelimits linethickness columnalign""".split()


def prose(text: str) -> Markup:
    """HTML in the text stays text, and links are shown as they were typed."""
    html, start = Markup(), 0
    for found in _PICTURE.finditer(text):
        html += _markdown(text[start : found.start()]) + picture(next(filter(None, found.groups())))
        start = found.end()
    return html + _markdown(text[start:])


def verbatim(text: str) -> Markup:
    """Code, or what it printed."""
    return Markup("<pre>{}</pre>").format(text[:LONGEST_SHOWN]) + _cut_short(text)


def picture(data_uri: str) -> Markup:
    """A picture that is part of the notebook."""
    return Markup('<img src="{}" alt="A picture in the answer">').format(data_uri)


def _markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(_ATTACHED.sub("", text[:LONGEST_SHOWN]))) + _cut_short(text)


def _cut_short(text: str) -> Markup:
    if len(text) <= LONGEST_SHOWN:
        return Markup()
    return Markup("<p><strong>{} more characters are in the notebook.</strong></p>").format(
        len(text) - LONGEST_SHOWN
    )


def _formula(_: Any, tokens: Sequence[Any], index: int, *__: Any) -> str:
    """As it was typed, if it cannot be typeset. A macro is not expanded, since it could grow without end."""
    latex, inline = tokens[index].content, tokens[index].type == "math_inline"
    if len(latex) <= _LONGEST_FORMULA and not re.search(r"newcommand|newenvironment|\\def", latex):
        # The converter knows these only by other names.
        known = re.sub(r"\{aligned\}", "{align*}", re.sub(r"\\(?:begin|end)\{equation\*?\}", "", latex))
        try:
            mathml = convert(known, display="inline" if inline else "block")
        except Exception:  # It has many ways to refuse.
            mathml = ""
        if mathml and "<" not in "".join(re.findall(r"\\(?:text\w*|mbox|hbox|operatorname)\{[^}]*", latex)):
            return nh3.clean(mathml, tags=set(_MATHML_TAGS), attributes={"*": set(_MATHML_ATTRIBUTES)})
    return f"<code>{escape(latex)}</code>"


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.disable(["link", "autolink", "image", "reference"])
_MARKDOWN.use(dollarmath_plugin, double_inline=True, allow_labels=False).use(amsmath_plugin)
for _kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
    _MARKDOWN.add_render_rule(_kind, _formula)
