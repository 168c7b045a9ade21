"""The commands that teach: `demo` runs one lesson, and `slides` writes them all as a deck."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.files import replacing

if TYPE_CHECKING:
    from chalkgrad.runner.script import Script

_DEMO_EXAMPLES = """\
examples:
  chalkgrad demo
  chalkgrad demo network -o figures
  chalkgrad demo backprop -i
  chalkgrad demo my_lesson.py"""
_SLIDES_EXAMPLES = """\
examples:
  chalkgrad slides -o slides
  chalkgrad slides xor moons my_lesson.py -o week5
  chalkgrad slides backprop my_lesson.py -o week5.pptx"""


def add_commands(commands: Any) -> None:
    demo = commands.add_parser(
        "demo",
        help="list the lecture demos, or run one",
        description="List the demos, or run one. In a terminal it pauses between steps.",
        epilog=_DEMO_EXAMPLES,
    )
    demo.add_argument("name", nargs="?", metavar="NAME", help="a demo, or a script of your own")
    demo.add_argument("-o", "--output", metavar="DIR", help="write the figures there, as SVG")
    demo.add_argument(
        "-i", "--interactive", action="store_true", help="end in a REPL with its variables"
    )
    demo.set_defaults(run=_demo)

    slides = commands.add_parser(
        "slides",
        help="write the demos' figures, and a deck that shows them",
        description="Write every figure as SVG, and an index.html with captions and code.\n"
        "With -o FILE.pptx, write one PowerPoint file instead.",
        epilog=_SLIDES_EXAMPLES,
    )
    slides.add_argument(
        "names", nargs="*", metavar="NAME", help="demos or scripts of your own; all by default"
    )
    slides.add_argument(
        "-o", "--output", metavar="DIR", required=True, help="the folder to fill, or a .pptx file"
    )
    slides.set_defaults(run=_slides)


def _demo(arguments: argparse.Namespace) -> int:
    from chalkgrad.runner import lectures, terminal

    if arguments.name is None:
        if arguments.output is not None or arguments.interactive:
            raise ValueError("name a demo, as in chalkgrad demo network; chalkgrad demo lists them")
        terminal.list_demos()
        return 0
    script = lectures.find(arguments.name)
    folder = None if arguments.output is None else _folder(arguments.output)
    variables = terminal.present(script, folder)
    if arguments.interactive:
        terminal.explore(variables)
    return 0


def _slides(arguments: argparse.Namespace) -> int:
    from chalkgrad.runner import deck, lectures

    scripts = [lectures.find(name) for name in arguments.names or lectures.NAMES]
    if arguments.output.lower().endswith(".pptx"):
        return _powerpoint(scripts, Path(arguments.output).expanduser())
    folder = _folder(arguments.output)
    deck.require_room(folder)
    files = deck.build(scripts)
    for name, text in files.items():
        with replacing(folder / name) as file:
            file.write(text.encode())
    print(f"wrote {len(files) - 1} figures; open {folder / deck.INDEX}")
    return 0


def _powerpoint(scripts: list["Script"], path: Path) -> int:
    from chalkgrad.runner import deck, powerpoint
    from chalkgrad.viz.files.powerpoint import require_python_pptx

    # A missing extra or a path that can't be written is found before the lessons run.
    require_python_pptx()
    with replacing(path) as file:
        content, count = powerpoint.presentation(deck.perform(scripts))
        file.write(content)
    print(f"wrote {count} slides to {path}")
    return 0


def _folder(name: str) -> Path:
    folder = Path(name).expanduser()
    is_named_like_a_file = folder.suffix.lower() in (".svg", ".html", ".pptx", ".ppt")
    if not name or folder.is_file() or (is_named_like_a_file and not folder.is_dir()):
        raise ValueError(f"-o takes a folder, not {name!r}")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
