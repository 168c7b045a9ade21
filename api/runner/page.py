"""The deck's web page: a slide for each figure, with its caption and its code."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files
from itertools import groupby
from string import Template
from urllib.parse import quote

from matplotlib.colors import to_hex
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

import chalkgrad as cg
from chalkgrad.runner.lectures import Lecture, lecture_of, title_of
from chalkgrad.runner.printout import code_font_px, printout_of
from chalkgrad.runner.script import LIST_ITEM, Script, Step
from chalkgrad.runner.slide import Slide
from chalkgrad.viz.files.svg import to_svg
from chalkgrad.viz.formula.markup import plain, split_maths
from chalkgrad.viz.scene.shapes import Scene, Text

MARK = '<meta name="generator" content="chalkgrad slides">'
_MATHS_SIZE, _EM = 110, 100  # Computer Modern looks small beside a sans-serif of the same size.
_MOST_LARGE_LETTERS, _MOST_LARGE_LINES = 450, 8  # A text slide with more has smaller type.


def page(slides: Mapping[Script, list[Slide]]) -> str:
    """The page needs nothing but the SVG files beside it."""
    parts = [(lecture, list(scripts)) for lecture, scripts in groupby(slides, lecture_of)]
    sections: list[str] = []
    panels: list[str] = []
    for lecture, scripts in parts:
        for script in scripts:
            first = script.steps[0].name
            if len(slides) > 1 and lecture is None:
                sections.append(_opening(first, script.title, ""))
            elif len(slides) > 1 and lecture and script is scripts[0]:
                sections.append(_opening(first, lecture.title, lecture.credit))
            sections += [html for slide in slides[script] for html in _sections(script, slide)]
            panels += _code_panels(script)
    title, assets = title_of(slides), files("chalkgrad.runner")
    html = Template(assets.joinpath("deck.html").read_text("utf-8")).substitute(
        mark=MARK,
        title=escape(plain(title)),
        heading=_typeset(title),
        style=assets.joinpath("deck.css").read_text("utf-8"),
        behaviour=assets.joinpath("deck.js").read_text("utf-8"),
        contents="\n".join(_contents(*part, len(slides) == 1) for part in parts),
        slides="\n".join(sections),
        panels="\n".join(panels),
    )
    return re.sub("[\ud800-\udfff]", "\ufffd", html)  # A file's name may not be valid UTF-8.


def _contents(lecture: Lecture | None, scripts: list[Script], is_alone: bool) -> str:
    """The topics of a lecture, or the steps of a deck's only script."""
    if is_alone:
        entries = [(step.name, step.title) for step in scripts[0].steps if step.title]
    else:
        entries = [(script.steps[0].name, script.title) for script in scripts]
    links = "".join(f'<li><a href="#{quote(name)}">{_typeset(t)}</a>' for name, t in entries)
    heading = f"<h2>{escape(lecture.title)}</h2><p>{escape(lecture.credit)}</p>" if lecture else ""
    return f"<div>{heading}<ol>{links}</ol></div>"


def _opening(first_step: str, title: str, credit: str) -> str:
    words = f"<h1>{_typeset(title)}</h1><p>{escape(credit)}</p>"
    return f'<section class="opening" id="lecture:{first_step}">{words}</section>'


def _sections(script: Script, slide: Slide) -> Iterator[str]:
    """A section for each frame, and then for each page of text that had no room beside them."""
    step, printout = slide.step, printout_of(slide)
    if step.is_text:
        is_long = len(plain(step.caption)) > _MOST_LARGE_LETTERS
        is_long |= step.caption.count("\n") >= _MOST_LARGE_LINES
        words = f'<div class="words{" long" * is_long}">{_paragraphs(step.caption)}</div>'
        yield _section(script, step, step.name, words, "text" if step.caption else "text heading")
        return
    reports = [_block(f"<samp>{escape(text)}</samp>", printout.font_px) for text in printout.pages]
    remark = "".join(f"<output>{escape(text)}</output>" for text in printout.pages)
    caption = _paragraphs(step.caption) + remark * (printout.place == "remark")
    shared = "".join(reports) if printout.place in ("beside", "below") else ""
    font = slide.min_font_px
    bodies = [(_picture(file, each, font) + shared, file) for file, each in slide.drawings.items()]
    if printout.place == "apart":
        bodies += [(report, "") for report in reports]
    bodies = bodies or [(_block(_coloured(step.code), code_font_px(step)), "")]
    for number, (body, file) in enumerate(bodies, 1):
        anchor = step.name if number == 1 else f"{step.name}:{number}"
        kind = "frame" if file and len(slide.drawings) > 1 else ""
        body = f'<figure class="{printout.place}">{body}</figure>'
        body += f'<div class="caption">{caption}</div>'
        place = f"{number} of {len(bodies)}" if len(bodies) > 1 else ""
        yield _section(script, step, anchor, body, kind, file, place)


def _section(
    script: Script, step: Step, anchor: str, body: str, kind: str, file: str = "", place: str = ""
) -> str:
    source = f"chalkgrad demo {script.name}" if lecture_of(script) else _typeset(script.title)
    link = f'<a href="{quote(file)}">{file}</a>' if file else ""
    return f"""\
<section class="{f"slide {kind}".strip()}" data-step="{step.name}" id="{anchor}">
<h2>{_typeset(step.title)}</h2>
{body}
<footer><span>{source}</span>{link}<span class="place">{place}</span></footer>
</section>"""


def _block(html: str, font_px: float) -> str:
    return f'<pre style="--font: {font_px / 10:g}rem">{html}</pre>'


def _picture(file: str, drawing: "cg.Drawing", font_px: float) -> str:
    """The style gives the picture's size in units of its smallest text, for deck.css to scale."""
    scene = drawing.scene
    bounds, unit = scene.bounds, font_px / scene.bounds.slide_scale
    style = f"--width: {bounds.width / unit:.1f}; --height: {bounds.height / unit:.1f}"
    style += f"; --paper: {to_hex(drawing.theme.paper)}"
    said = escape(plain(". ".join(filter(None, [scene.title, scene.description]))))
    image = f'<img src="{quote(file)}" alt="{said}" loading="lazy" draggable="false">'
    return f'<div class="picture" style="{style}">{image}</div>'


def _paragraphs(caption: str) -> str:
    html = ""
    for line in filter(None, caption.split("\n")):
        if item := LIST_ITEM.match(line):
            marker = item[1] if item[1][0].isdigit() else "•"
            html += f'<p class="item"><span>{marker}</span> {_typeset(line[item.end() :])}</p>'
        else:
            html += f"<p>{_typeset(line)}</p>"
    return html


def _typeset(line: str) -> str:
    """HTML for a line of the user's text, with its maths set as it is in the figures."""
    return "".join(_maths(s) if is_maths else escape(s) for s, is_maths in split_maths(line))


def _maths(latex: str) -> str:
    text = Text(0, 0, f"${latex}$", _MATHS_SIZE, "black", "left", "top")
    ((_, _, baseline),) = text.lines()
    bounds = text.bounds.grown(1)
    svg = to_svg(Scene([text], plain(text.text), frame=bounds), 1).replace("\n", "")
    style = f"width: {bounds.width / _EM:.3f}em; height: {bounds.height / _EM:.3f}em"
    style += f"; vertical-align: {(baseline - bounds.bottom) / _EM:.3f}em"
    return f'<span class="maths" style="{style}">{svg}</span>'


def _code_panels(script: Script) -> Iterator[str]:
    whole = f"script:{script.steps[0].name}"
    button = f'<button data-do="open" value="{whole}">Whole script</button>'
    for step in script.steps:
        if not step.is_text:
            yield _panel(f"code:{step.name}", _typeset(step.title), step.code, button)
    yield _panel(whole, escape(script.path.name), script.source)


def _panel(name: str, heading: str, code: str, button: str = "") -> str:
    return f"""\
<dialog id="{name}"><header><h3>{heading}</h3>{button}
<button data-do="copy">Copy</button><button data-do="close">Close</button></header>
<div class="listing" tabindex="0" autofocus><pre>{_coloured(code)}</pre></div></dialog>"""


def _coloured(code: str) -> str:
    return f"<code>{highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))}</code>"
