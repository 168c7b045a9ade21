"""Running demos from start to end, to make the files of a deck."""

from pathlib import Path

from tqdm import tqdm

from chalkgrad.demos.runner.page import MARK, Slide, page
from chalkgrad.demos.runner.performance import Outcome, Performance
from chalkgrad.demos.runner.script import Script, require_distinct_steps

INDEX = "index.html"


def require_room(folder: Path) -> None:
    """Refuse to replace a page that is not one of our decks."""
    index = folder / INDEX
    if index.exists() and MARK.encode() not in index.read_bytes():
        raise ValueError(f"{index} is not a chalkgrad deck; move it, or choose another folder")


def build(scripts: list[Script]) -> dict[str, str]:
    """The text of each file under its name: the figures in order, and then the page."""
    slides: dict[Script, list[Slide]] = {script: [] for script in scripts}
    require_distinct_steps(slides)
    steps = sum(len(script.steps) for script in slides)
    with tqdm(total=steps, unit="step", disable=None, leave=False) as bar:
        for script in slides:
            bar.set_description(script.name)
            performance = Performance(script)
            for step in script.steps:
                slides[script].append(slide_of(performance.run(step)))
                bar.update()
    return files_of(slides)


def slide_of(outcome: Outcome) -> Slide:
    drawings = outcome.drawings()
    svgs = {name: drawing.svg for name, drawing in drawings.items()}
    font = min(
        (drawing.min_font_px for drawing in drawings.values() if drawing.scene.texts), default=1
    )
    return Slide(outcome.step, outcome.printed, svgs, font)


def files_of(slides: dict[Script, list[Slide]]) -> dict[str, str]:
    every = [slide for some in slides.values() for slide in some]
    figures = {name: svg for slide in every for name, svg in slide.svgs.items()}
    return figures | {INDEX: page(slides)}
