"""The command `site`, which writes a script's live pages as a static site."""

import argparse
from pathlib import Path
from typing import Any

_EXAMPLES = """\
examples:
  chalkgrad site lab.py -o lab
  chalkgrad site lab.py -o lab --pyodide ~/pyodide"""


def add_site_command(commands: Any) -> None:
    site = commands.add_parser(
        "site",
        help="write a script's live pages as a site that needs no install",
        description="Write a static site of every explore and playground that a script makes, and\n"
        "of the pictures that it shows. The script and the data that it reads become public.",
        epilog=_EXAMPLES,
    )
    site.add_argument("script", metavar="SCRIPT", help="a Python file")
    site.add_argument("-o", "--output", metavar="DIR", required=True, help="the folder to fill")
    site.add_argument(
        "--pyodide",
        metavar="DIR",
        help="put this copy of Pyodide and NumPy on the site, for offline use",
    )
    site.set_defaults(run=_site)


def _site(arguments: argparse.Namespace) -> int:
    from chalkgrad.site.writing import write_site

    if not arguments.output:
        raise ValueError("-o takes a folder, not ''")
    script, folder = Path(arguments.script).expanduser(), Path(arguments.output).expanduser()
    pyodide = None if arguments.pyodide is None else Path(arguments.pyodide).expanduser()
    print(write_site(script, folder, pyodide))
    return 0
