"""An empty 16:9 presentation whose master, layouts and colours are those of a theme.

Slides inherit their look from here, so that another design in PowerPoint restyles them.
"""

import re
from typing import Any

import pptx
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from chalkgrad.viz.files.slide_layout import ROOMS, SIZES
from chalkgrad.viz.files.slide_text import LEADING, MONOSPACED, PARAGRAPH_GAP, Role
from chalkgrad.viz.scene.shapes import SLIDE, Bounds
from chalkgrad.viz.themes import Theme

EMU = 6350  # to a pixel, which makes a slide 13⅓ × 7½ inches

# Each layout's name, its type in the format, and its placeholders in the order of their indices.
LAYOUTS: tuple[tuple[str, str, tuple[Role, ...]], ...] = (
    ("Title Only", "titleOnly", ("title",)),
    ("Title Slide", "title", ("cover", "subtitle")),
    ("Title and Text", "tx", ("title", "text")),
    ("Figure and Caption", "cust", ("title", "caption")),
    ("Figure and Output", "cust", ("title", "output", "caption")),
    ("Code", "cust", ("title", "code")),
    ("Code and Output", "cust", ("title", "text", "code", "output")),
)
_TYPES: dict[Role, str] = {"cover": "ctrTitle", "subtitle": "subTitle", "title": "title"}
_ANCHORS: dict[Role, str] = {"cover": "b", "title": "ctr"}
_FONT, _CODE_FONT = "Arial", "Consolas"
_SLIDE_NUMBER = Bounds(SLIDE[0] - 120, SLIDE[1] - 36, *SLIDE)
_LEFT_OVER = (
    RELATIONSHIP_TYPE.THUMBNAIL,
    RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
    RELATIONSHIP_TYPE.PRINTER_SETTINGS,
)


def empty_presentation(title: str, theme: Theme) -> Any:
    presentation: Any = pptx.Presentation()
    presentation.slide_width, presentation.slide_height = (side * EMU for side in SLIDE)
    del presentation.element.sldSz.attrib["type"]  # It says 4:3.
    _forget_the_template(presentation)
    presentation.core_properties.title = title[:255]  # python-pptx takes no more.
    master = presentation.slide_master
    _restyle(master.part.part_related_by(RELATIONSHIP_TYPE.THEME), theme)
    _set_placeholders(master, ("title", "text"))
    number = master.placeholders[0]  # kept, so that a lecturer can turn slide numbers on
    number.left, number.top, number.width, number.height = in_emu(_SLIDE_NUMBER)
    for layout in list(master.slide_layouts)[len(LAYOUTS) :]:
        master.slide_layouts.remove(layout)
    for layout, (name, kind, roles) in zip(master.slide_layouts, LAYOUTS, strict=True):
        layout.name = name
        layout.element.set("type", kind)
        _set_placeholders(layout, roles)
    return presentation


def scheme_colors(theme: Theme) -> dict[str, MSO_THEME_COLOR]:
    """The colours that text can name by their place in the design."""
    return {
        theme.highlight: MSO_THEME_COLOR.ACCENT_3,
        theme.gradient: MSO_THEME_COLOR.ACCENT_2,
        theme.value: MSO_THEME_COLOR.ACCENT_1,
        theme.muted: MSO_THEME_COLOR.TEXT_2,
        theme.ink: MSO_THEME_COLOR.TEXT_1,
    }


def in_emu(bounds: Bounds) -> tuple[int, ...]:
    """Left, top, width and height."""
    return tuple(round(x * EMU) for x in (bounds.left, bounds.top, bounds.width, bounds.height))


def _forget_the_template(presentation: Any) -> None:
    """python-pptx's template has an author, dates, a thumbnail and a printer's settings."""
    for owner in (presentation.part, presentation.part.package):
        for key, relationship in list(owner._rels.items()):
            if relationship.reltype in _LEFT_OVER:
                owner._rels.pop(key)
    properties = presentation.core_properties._element
    for element in list(properties):
        properties.remove(element)


def _restyle(part: Any, theme: Theme) -> None:
    """python-pptx keeps the design as bytes, and has no way to change it."""
    colors = {
        **{"dk1": theme.ink, "lt1": theme.paper, "dk2": theme.muted, "lt2": theme.faint},
        **{"accent1": theme.value, "accent2": theme.gradient, "accent3": theme.highlight},
        **{f"accent{4 + i}": theme.palette[(i + 1) % len(theme.palette)] for i in range(3)},
        **{"hlink": theme.value, "folHlink": theme.highlight},
    }
    scheme = "".join(
        f'<a:{name}><a:srgbClr val="{color[1:7].upper()}"/></a:{name}>'
        for name, color in colors.items()
    )
    xml = re.sub(r"<a:dk1>.*?</a:folHlink>", scheme, part.blob.decode(), count=1)
    part.blob = xml.replace('"Calibri"', f'"{_FONT}"').replace("Office Theme", "chalkgrad").encode()


def _set_placeholders(page: Any, roles: tuple[Role, ...]) -> None:
    tree = page.shapes.element
    for shape in list(page.shapes):
        if shape.placeholder_format.type != PP_PLACEHOLDER.SLIDE_NUMBER:
            tree.remove(shape.element)
    for index, role in enumerate(roles):
        tree.insert_element_before(parse_xml(_placeholder(role, index, roles)), "p:extLst")


def _usual_room(role: Role, roles: tuple[Role, ...]) -> Bounds:
    room = ROOMS[role]
    if role in ("text", "code") and "output" in roles:  # They share what the output leaves.
        split = room.top + ROOMS["caption"].height
        top, bottom = (room.top, split) if role == "text" else (split, ROOMS["output"].top)
        return room._replace(top=top, bottom=bottom)
    return room


def _placeholder(role: Role, index: int, roles: tuple[Role, ...]) -> str:
    x, y, width, height = in_emu(_usual_room(role, roles))
    color = "tx2" if role in ("subtitle", "output") else "tx1"
    gap = round(100_000 * PARAGRAPH_GAP / LEADING) if role == "text" else 0
    # The pitch lets a program without this font choose another monospaced one.
    font = f'<a:latin typeface="{_CODE_FONT}" pitchFamily="49"/>' if role in MONOSPACED else ""
    number = f' idx="{index}"' if index else ""
    return f"""\
<p:sp {nsdecls("p", "a")}>
  <p:nvSpPr>
    <p:cNvPr id="{index + 100}" name="{role.title()}"/>
    <p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr>
    <p:nvPr><p:ph type="{_TYPES.get(role, "body")}"{number}/></p:nvPr>
  </p:nvSpPr>
  <p:spPr>
    <a:xfrm><a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>
    <a:prstGeom prst="rect"><a:avLst/></a:prstGeom>
  </p:spPr>
  <p:txBody>
    <a:bodyPr lIns="0" tIns="0" rIns="0" bIns="0" anchor="{_ANCHORS.get(role, "t")}">
      <a:noAutofit/>
    </a:bodyPr>
    <a:lstStyle>
      <a:lvl1pPr marL="0" indent="0" algn="{"ctr" if role == "caption" else "l"}">
        <a:spcBef><a:spcPts val="0"/></a:spcBef>
        <a:spcAft><a:spcPct val="{gap}"/></a:spcAft>
        <a:buNone/>
        <a:defRPr sz="{50 * SIZES[role]}">
          <a:solidFill><a:schemeClr val="{color}"/></a:solidFill>{font}
        </a:defRPr>
      </a:lvl1pPr>
    </a:lstStyle>
    <a:p><a:r><a:rPr lang="en-US"/><a:t>{role.title()}</a:t></a:r></a:p>
  </p:txBody>
</p:sp>"""
