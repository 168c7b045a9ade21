"""The deck's web page: a slide for each figure, with its caption and its code."""

from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files
from itertools import groupby
from string import Template

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from chalkgrad.demos.runner.lectures import Lecture, lecture_of
from chalkgrad.demos.runner.script import Script
from chalkgrad.demos.runner.slide import Slide

MARK = '<meta name="generator" content="chalkgrad slides">'
_LARGEST_FONT_PX = 50  # A small figure is not blown up until its text outshouts the title.


def page(slides: Mapping[Script, list[Slide]]) -> str:
    """The page needs nothing but the SVG files beside it."""
    parts = [(lecture, list(scripts)) for lecture, scripts in groupby(slides, lecture_of)]
    sections = []
    for lecture, scripts in parts:
        if lecture:
            sections.append(_opening(lecture, scripts))
        for script in scripts:
            sections += [html for slide in slides[script] for html in _sections(script, slide)]
    assets = files("chalkgrad.demos.runner")
    return Template(assets.joinpath("deck.html").read_text("utf-8")).substitute(
        mark=MARK,
        style=assets.joinpath("deck.css").read_text("utf-8"),
        behaviour=assets.joinpath("deck.js").read_text("utf-8"),
        contents="\n".join(_contents(*part) for part in parts),
        slides="\n".join(sections),
        scripts="\n".join(map(_whole_script, slides)),
    )


def _links(scripts: list[Script]) -> str:
    items = (f'<li><a href="#{escape(s.steps[0].name)}">{escape(s.title)}</a>' for s in scripts)
    return f"<ol>{''.join(items)}</ol>"


def _contents(lecture: Lecture | None, scripts: list[Script]) -> str:
    heading = f"<h2>{escape(lecture.title)}</h2><p>{escape(lecture.credit)}</p>" if lecture else ""
    return f"<div>{heading}{_links(scripts)}</div>"


def _opening(lecture: Lecture, scripts: list[Script]) -> str:
    words = f"<h1>{escape(lecture.title)}</h1><p>{escape(lecture.credit)}</p>"
    return f'<section class="opening" id="lecture:{escape(scripts[0].name)}">{words}</section>'


def _sections(script: Script, slide: Slide) -> Iterator[str]:
    """A section for each frame. They differ only in the picture, so paging animates it."""
    step, title, printed = slide.step, escape(slide.step.title), escape(slide.printed)
    # A line or two is a remark on the figure. Anything longer is a report, and keeps its layout.
    is_remark = bool(slide.svgs) and printed.count("\n") < 2
    remark = f" <output>{printed}</output>" if printed and is_remark else ""
    report = f"<pre><samp>{printed}</samp></pre>" if printed and not is_remark else ""
    command = escape(f"chalkgrad demo {script.name if lecture_of(script) else script.path.name}")
    code = _coloured(step.code)
    kind = "slide frame" if len(slide.svgs) > 1 else "slide"
    size = f'style="--scale: {_LARGEST_FONT_PX / slide.min_font_px:.2f}"'
    for number, file in enumerate(map(escape, slide.svgs or [""]), 1):
        anchor = step.name if number == 1 else f"{step.name}:{number}"
        picture = f'<img src="{file}" alt="{title}" {size} loading="lazy">' if file else ""
        link = f'<a href="{file}">{file}</a>' if file else ""
        yield f"""\
<section class="{kind}" id="{escape(anchor)}">
<h2>{title}</h2>
<figure>{picture + report or code}</figure>
<p class="caption">{escape(step.caption)}{remark}</p>
<footer><span>{command}</span>{link}
<details><summary>Code</summary><div class="code">{code}
<button popovertarget="script:{escape(script.name)}">Whole script</button></div></details></footer>
</section>"""


def _whole_script(script: Script) -> str:
    return f'<div popover id="script:{escape(script.name)}">{_coloured(script.source)}</div>'


def _coloured(code: str) -> str:
    return f"<pre><code>{highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))}</code></pre>"
