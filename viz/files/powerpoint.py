"""Slides as a .pptx file. python-pptx is an extra, so it is imported only when one is written."""

import io
import zipfile
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec

from chalkgrad.viz.files.slide_layout import Slide
from chalkgrad.viz.files.slide_text import writable


def require_python_pptx() -> None:
    if find_spec("pptx") is None:
        raise ModuleNotFoundError(
            "writing .pptx needs python-pptx. In your clone of chalkgrad, install it with: "
            'pip install ".[pptx]"'
        )


def to_pptx(slides: Sequence[Slide], title: str) -> bytes:
    """A presentation whose design is the theme that most of its slides have."""
    require_python_pptx()
    from chalkgrad.viz.files.powerpoint_master import empty_presentation
    from chalkgrad.viz.files.powerpoint_slides import add_slide

    papers = Counter(slide.theme.paper for slide in slides)
    design = max((slide.theme for slide in slides), key=lambda theme: papers[theme.paper])
    presentation = empty_presentation(writable(title), design)
    for slide in slides:
        add_slide(presentation, slide, design)
    file = io.BytesIO()
    presentation.save(file)
    return _undated(file)


def _undated(archive: io.BytesIO) -> bytes:
    """The archive without the time and system of its making, so that its bytes never change."""
    file = io.BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0
            target.writestr(entry, source.read(name), zipfile.ZIP_DEFLATED)
    return file.getvalue()
