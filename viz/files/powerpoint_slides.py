"""Adding a slide to a presentation: text in placeholders, and a picture as SVG over a PNG."""

import io
import re
from dataclasses import replace
from typing import Any

from pptx.dml.color import RGBColor
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Centipoints, Pt

from chalkgrad.viz.files.paint import to_png
from chalkgrad.viz.files.powerpoint_master import EMU, LAYOUTS, in_emu, scheme_colors
from chalkgrad.viz.files.slide_layout import SIZES, Slide
from chalkgrad.viz.files.slide_text import LEADING, MONOSPACED, Paragraph, TextBox, writable
from chalkgrad.viz.files.svg import to_svg
from chalkgrad.viz.scene.shapes import Image, Scene, Shape
from chalkgrad.viz.themes import Theme

_SVG_EXTENSION = "{96DAC541-7B7A-43D3-8B79-37D633B846F1}"
_SVG_NAMESPACE = "http://schemas.microsoft.com/office/drawing/2016/SVG/main"
_LIST_MARK = re.compile(r"(?:[-*•]|(?P<number>[1-9]\d?)\.) ")
# Office reads "_x0041_" as "A", unless it is split between runs.
_INSIDE_AN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")


def add_slide(presentation: Any, slide: Slide, design: Theme) -> Any:
    """Add a slide to a presentation whose master has the colours of ``design``."""
    boxes = {box.role: box for box in slide.boxes}
    index = next(i for i, (_, _, roles) in enumerate(LAYOUTS) if boxes.keys() <= set(roles))
    page = presentation.slides.add_slide(presentation.slide_layouts[index])
    if slide.theme.paper != design.paper:
        page.background.fill.solid()
        page.background.fill.fore_color.rgb = _rgb(slide.theme.paper)
    for role, placeholder in zip(LAYOUTS[index][2], list(page.placeholders), strict=True):
        if role in boxes:
            _fill(placeholder, boxes[role], slide.theme, design)
        else:
            page.shapes.element.remove(placeholder.element)
    if slide.picture is not None:
        _add_picture(page, slide.picture, slide, len(presentation.slides))
    return page


def _fill(placeholder: Any, box: TextBox, theme: Theme, design: Theme) -> None:
    """What the layout says already is left unsaid, so that it follows a change of design."""
    placeholder.name = box.role.title()
    place = in_emu(box.bounds)
    if place != (placeholder.left, placeholder.top, placeholder.width, placeholder.height):
        placeholder.left, placeholder.top, placeholder.width, placeholder.height = place
    is_foreign = theme.paper != design.paper
    scheme = {} if is_foreign else scheme_colors(design)
    frame = placeholder.text_frame
    for i, runs in enumerate(box.paragraphs):
        if i and box.role in ("title", "cover"):  # A title is one paragraph of the outline.
            frame.paragraphs[0].add_line_break()
        elif i:
            frame.add_paragraph()
        paragraph = frame.paragraphs[-1]
        if box.role in MONOSPACED:  # A letter from another font would make its line taller.
            paragraph.line_spacing = Centipoints(round(50 * LEADING * box.size))
        for text, color in _as_list_item(paragraph, runs, box.size) if box.role == "text" else runs:
            color = color or (theme.ink if is_foreign else None)
            for piece in _INSIDE_AN_ESCAPE.split(text):
                run = paragraph.add_run()
                run.text = piece
                if box.size != SIZES[box.role]:
                    run.font.size = Pt(box.size / 2)
                if color in scheme:
                    run.font.color.theme_color = scheme[color]
                elif color:
                    run.font.color.rgb = _rgb(color)


def _as_list_item(paragraph: Any, runs: Paragraph, size: float) -> Paragraph:
    """A typed "- " or "1. " becomes the paragraph's own bullet, and the rest is returned."""
    mark = _LIST_MARK.match(runs[0].text) if runs else None
    if not mark:
        return runs
    properties, indent = paragraph._p.get_or_add_pPr(), round(1.4 * size * EMU)
    properties.attrib.update({"marL": str(indent), "indent": str(-indent)})
    if mark["number"]:  # Items that count on from one another share the number they start at.
        start = int(mark["number"])
        for earlier in paragraph._p.itersiblings(preceding=True):
            if not earlier.findall(f".//{qn('a:buAutoNum')}"):
                break
            start = int(earlier.find(f".//{qn('a:buAutoNum')}").get("startAt"))
        bullet = f'<a:buAutoNum {nsdecls("a")} type="arabicPeriod" startAt="{start}"/>'
    else:
        bullet = f'<a:buChar {nsdecls("a")} char="•"/>'
    properties.append(parse_xml(bullet))
    return (runs[0]._replace(text=runs[0].text[mark.end() :]), *runs[1:])


def _rgb(color: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(color[1:7]))  # type: ignore[no-untyped-call]


def _add_picture(page: Any, scene: Scene, slide: Slide, number: int) -> None:
    scale = slide.place.width / scene.bounds.width
    scene = replace(scene, title=writable(scene.title), description=writable(scene.description))
    png = io.BytesIO(to_png(scene, scale, slide.theme.paper))
    picture = page.shapes.add_picture(png, *in_emu(slide.place))
    picture.name = "Figure"
    picture.element.nvPicPr.cNvPr.set("descr", scene.description or scene.title)
    name, svg = PackURI(f"/ppt/media/figure{number}.svg"), _svg_for_office(scene, scale)
    part = Part(name, "image/svg+xml", page.part.package, svg.encode())
    link = page.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)
    extension = (
        f'<a:extLst {nsdecls("a", "r")}><a:ext uri="{_SVG_EXTENSION}">'
        f'<asvg:svgBlip xmlns:asvg="{_SVG_NAMESPACE}" r:embed="{link}"/></a:ext></a:extLst>'
    )
    picture.element.xpath(".//a:blip")[0].append(parse_xml(extension))
    # The picture lies behind the text, so that a click on a stepper's title reaches the title.
    if any(box.bounds.grown(-1).overlaps(slide.place) for box in slide.boxes):
        page.shapes.element.insert(2, picture.element)


def _svg_for_office(scene: Scene, scale: float) -> str:
    """Plain SVG 1.1, in which an image is linked by ``xlink:href`` and may be smoothed."""
    svg = to_svg(replace(scene, shapes=[_enlarged(shape, scale) for shape in scene.shapes]), scale)
    svg = svg.replace(' href="data:', ' xlink:href="data:')
    return svg.replace("<svg ", '<svg xmlns:xlink="http://www.w3.org/1999/xlink" ', 1)


def _enlarged(shape: Shape, scale: float) -> Shape:
    """An image with a pixel for each of the slide's, so that smoothing can't blur its cells."""
    if not isinstance(shape, Image):
        return shape
    return shape.enlarged(scale * shape.height, scale * shape.width)
