"""Redraw the pictures in docs/gallery/ by running the examples of the manual.

    python docs/make_gallery.py                   # every page, and the README's animation
    python docs/make_gallery.py drawing plots.md  # only these

A picture is the value of the last expression in the python block just above it. Other pages may
show the pictures of gallery.md, but only gallery.md redraws those.
"""

import argparse
import ast
import contextlib
import doctest
import functools
import io
import re
import tempfile
from pathlib import Path

from PIL import Image

import chalkgrad as cg

DOCS = Path(__file__).resolve().parent
GALLERY = DOCS / "gallery.md"
BLOCK = re.compile(
    r"```(python|pycon)\n(.*?)```\n(?:\s*!\[[^\n]*\]\((gallery/[\w-]+\.png)\))?", re.DOTALL
)
LARGEST = (960, 540)


def blocks(page):
    """Each example's language and code, and the picture that follows it or ""."""
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@functools.cache
def pictures(page):
    """The pictures that this page redraws."""
    borrowed = [] if page == GALLERY else pictures(GALLERY)
    return [
        picture
        for language, code, picture in blocks(page)
        if picture and picture not in borrowed
        if language == "python" and isinstance(ast.parse(code).body[-1], ast.Expr)
    ]


def drawings(page):
    """Run a page as far as its last picture, and give each picture's path with its drawing."""
    wanted, namespace = list(pictures(page)), {"__name__": "example"}
    for language, code, picture in blocks(page):
        if not wanted:
            return
        if language == "pycon":
            run_session(code, page, namespace)
        elif picture in wanted:
            wanted.remove(picture)
            yield picture, last_value(code, page, namespace)
        else:
            exec(compile(code, str(page), "exec"), namespace)


def run_session(code, page, namespace):
    session = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
    session.globs = namespace
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    doctest.DocTestRunner(verbose=False, optionflags=flags).run(session, clear_globs=False)


def last_value(code, page, namespace):
    block = ast.parse(code)
    last = block.body.pop()
    exec(compile(block, str(page), "exec"), namespace)
    return eval(compile(ast.Expression(last.value), str(page), "eval"), namespace)


def reduced(drawing):
    """A small image with a palette. The default method, median cut, would lose rare colours."""
    image = Image.open(io.BytesIO(drawing.png))
    image.thumbnail(LARGEST, Image.Resampling.LANCZOS)
    return image.quantize(method=Image.Quantize.MAXCOVERAGE)


def redraw(page):
    # The examples save files of their own, which don't belong in the clone.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for picture, drawing in drawings(page):
            if not hasattr(drawing, "png"):
                raise SystemExit(f"{page.name}: the code above {picture} must end in a figure")
            reduced(drawing).save(page.parent / picture, optimize=True)
            print(picture)


def redraw_animation():
    """The README's animation is the stepper `s` that its examples make."""
    readme, namespace = DOCS.parent / "README.md", {"cg": cg}
    for language, code, _ in blocks(readme):
        if language == "pycon":
            run_session(code, readme, namespace)
    namespace["s"].save(DOCS / "steps.gif")


def main(arguments=None):
    pages = {page.stem: page for page in sorted(DOCS.glob("*.md"))}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="*", metavar="PAGE", type=lambda name: Path(name).stem)
    names = parser.parse_args(arguments).pages
    if unknown := [name for name in names if name not in pages]:
        parser.error(f"there is no page {unknown[0]!r}; choose from {', '.join(pages)}")
    for name in names or pages:
        redraw(pages[name])
    if not names:
        redraw_animation()


if __name__ == "__main__":
    main()
