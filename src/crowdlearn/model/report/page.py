"""Sections into HTML. Only the templates and the highlighter write markup."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Token

from crowdlearn.model.report import charts
from crowdlearn.model.report.blocks import Section

_TEMPLATES = Path(__file__).with_name("templates")
_STYLES = {
    Token.Comment: "comment",
    Token.String: "string",
    Token.Number: "number",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
}


def render(title: str, sections: Sequence[Section], program: str) -> str:
    """The first section is the summary."""
    styles = {path.stem: Markup(path.read_text("utf-8")) for path in _TEMPLATES.glob("*.css")}
    return _template().render(title=title, sections=sections, program=program, styles=styles)


def load() -> None:
    """Compile the template and the lexer, each of which is kept."""
    _template()
    PythonLexer()


def highlighted(source: str) -> Markup:
    parts = []
    for token, text in PythonLexer().get_tokens(source):
        style = _style(token)
        parts.append(f'<span class="{style}">{escape(text)}</span>' if style else escape(text))
    return Markup("".join(parts))


@cache
def _style(token: Any) -> str:
    return next((style for kind, style in _STYLES.items() if token in kind), "")


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # It is compiled once and rendered once.
    )
    return environment.get_template(
        "report.html", globals={"frame": charts, "share": "{:.1%}".format}
    )
