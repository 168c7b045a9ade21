"""The JavaScript, style sheets and HTML that come with the package."""

from importlib.resources import files


def asset(name: str, package: str = "chalkgrad.viz.live") -> str:
    """A file of a package, such as "shell.js"."""
    return files(package).joinpath(name).read_text("utf-8")


def view_script(view: str) -> str:
    return asset(f"views/{view}.js")


def view_style(view: str) -> str:
    """The common style sheet, and then the view's own."""
    return asset("shell.css") + asset(f"views/{view}.css")
