"""A deck as PowerPoint slides: for each step its figure, and its code with what it printed."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from pygments.lexers import PythonLexer
from pygments.token import Token

from chalkgrad.runner.lectures import lecture_of, title_of
from chalkgrad.runner.script import Script
from chalkgrad.runner.slide import Slide
from chalkgrad.viz.files import slide_layout as layout
from chalkgrad.viz.files.powerpoint import to_pptx
from chalkgrad.viz.files.slide_text import Paragraph, Run, paragraphs_of
from chalkgrad.viz.files.slide_titles import has_header
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import LEGIBLE_PX
from chalkgrad.viz.themes import LIGHT, Theme


def presentation(deck: Mapping[Script, list[Slide]]) -> tuple[bytes, int]:
    """The .pptx file, and how many slides it has."""
    slides = _slides(deck)
    return to_pptx(slides, plain(title_of(deck))), len(slides)


def _slides(deck: Mapping[Script, list[Slide]]) -> list[layout.Slide]:
    slides = []
    for lecture, group in groupby(deck, lecture_of):
        for number, script in enumerate(group):
            drawings = (d for slide in deck[script] for d in slide.drawings.values())
            theme = next((drawing.theme for drawing in drawings), LIGHT)
            if lecture and not number:
                slides.append(layout.cover_slide(lecture.title, lecture.credit, theme))
            slides += _opening(script, theme)
            for slide in deck[script]:
                slides += _step(slide, plain(slide.step.title or script.title), theme)
    return slides


def _opening(script: Script, theme: Theme) -> Iterator[layout.Slide]:
    """The title, and the code before the first step if it defines anything."""
    yield layout.cover_slide(plain(script.title), "", theme)
    tree = ast.parse(script.setup.code)
    if any(not isinstance(s, ast.Import | ast.ImportFrom | ast.Expr) for s in tree.body):
        start = tree.body[0].end_lineno if ast.get_docstring(tree) else 0
        code = "\n".join(script.setup.code.split("\n")[start:])
        yield from layout.code_slides("Setting up", "", _coloured(code, theme), [], theme)


def _step(slide: Slide, title: str, theme: Theme) -> list[layout.Slide]:
    caption, drawings = plain(slide.step.caption), list(slide.drawings.values())
    if slide.step.is_text:
        if not caption:
            return [layout.cover_slide(title, "", theme)]
        return layout.text_slides(title, caption, theme)
    printed = paragraphs_of([Run(slide.printed)])

    def listing(title: str, text: str, output: Sequence[Paragraph]) -> list[layout.Slide]:
        return layout.code_slides(title, text, _coloured(slide.step.code, theme), output, theme)

    if not drawings:
        return listing(title, caption, printed)
    # What a step prints, and then its caption, leave the figure's slide if they would crowd it.
    alone = layout.figure_slides(drawings, title)
    least = min(LEGIBLE_PX, *(each.min_font_px for each in alone))
    is_step_through = all(has_header(drawing.scene) for drawing in drawings)
    for shown, left_over in () if is_step_through else ((printed, []), ([], printed)):
        figures = layout.figure_slides(drawings, title, caption, shown)
        if all(each.min_font_px >= least and not each.is_crowded for each in figures):
            return [*figures, *listing(f"{title} (code)", "", left_over)]
    return [*listing(title, caption, printed), *alone]


def _coloured(code: str, theme: Theme) -> list[Paragraph]:
    colors = {
        Token.Keyword: theme.highlight,
        Token.Operator.Word: theme.highlight,
        Token.Number: theme.value,
        Token.String: theme.gradient,
        Token.Comment: theme.muted,
    }
    runs = [
        Run(text, next((color for family, color in colors.items() if kind in family), None))
        for kind, text in PythonLexer(ensurenl=False).get_tokens(code.rstrip().expandtabs())
    ]
    return paragraphs_of(runs)
