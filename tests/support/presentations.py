"""Reading a .pptx file back, and checking what the format requires of it."""

import posixpath
import zipfile

import pptx
from lxml import etree
from pptx.enum.shapes import MSO_SHAPE_TYPE

_RELATIONSHIPS = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


def read_slides(path):
    """The slides of a file that is a sound package, with no shape off its slide but a title."""
    _check_package(path)
    presentation = pptx.Presentation(path)
    width, height = presentation.slide_width, presentation.slide_height
    assert width * 9 == height * 16
    for slide in presentation.slides:
        for shape in slide.shapes:
            assert shape.shape_type == MSO_SHAPE_TYPE.PICTURE or shape.is_placeholder
            assert 0 <= shape.left < shape.left + shape.width <= width + 1
            assert shape.top >= 0 or shape == slide.shapes.title
            assert shape.top < shape.top + shape.height <= height + 1
    return list(presentation.slides)


def _check_package(path):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        trees = {
            name: etree.fromstring(archive.read(name))
            for name in names
            if name.endswith((".xml", ".rels", ".svg"))
        }
    assert len(set(names)) == len(names)
    typed = {entry.get("PartName") or entry.get("Extension") for entry in trees[names[0]]}
    assert all(f"/{name}" in typed or name.rpartition(".")[2] in typed for name in names)
    for name, tree in trees.items():
        folder, file = posixpath.split(name)
        links = {r.get("Id"): r.get("Target") for r in trees.get(f"{folder}/_rels/{file}.rels", ())}
        assert all(posixpath.normpath(f"{folder}/{to}") in names for to in links.values())
        used = {x.get(_RELATIONSHIPS + key) for x in tree.iter() for key in ("id", "embed")}
        assert used - {None} <= links.keys()
        ids = [shape.get("id") for shape in tree.iter("{*}cNvPr")]
        assert len(set(ids)) == len(ids)


def words(slide, name):
    """The text of the placeholder with this name, or "" if the slide has none."""
    return next((shape.text for shape in slide.placeholders if shape.name == name), "")


def picture(slide):
    return next((s for s in slide.shapes if s.shape_type == MSO_SHAPE_TYPE.PICTURE), None)


def svg(slide):
    (link,) = picture(slide).element.iter("{*}svgBlip")
    part = slide.part.related_part(link.get(_RELATIONSHIPS + "embed"))
    assert part.content_type == "image/svg+xml"
    return part.blob.decode()
