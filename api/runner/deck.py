"""Running demos from start to end, to make the files of a deck."""

import warnings
from pathlib import Path

import matplotlib
from tqdm import tqdm

from chalkgrad.runner.page import MARK, page
from chalkgrad.runner.performance import Outcome, Performance
from chalkgrad.runner.script import Script, require_distinct_steps
from chalkgrad.runner.slide import Slide
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.scene.shapes import measure

INDEX = "index.html"


def require_room(folder: Path) -> None:
    """Refuse to replace a page that is not one of our decks."""
    index = folder / INDEX
    if index.exists() and MARK.encode() not in index.read_bytes():
        raise ValueError(f"{index} is not a chalkgrad deck; move it, or choose another folder")


def build(scripts: list[Script]) -> dict[str, str]:
    """The text of each file under its name: the figures in order, and then the page."""
    return files_of(perform(scripts))


def perform(scripts: list[Script]) -> dict[Script, list[Slide]]:
    """Run the scripts, and keep a slide for each step."""
    slides: dict[Script, list[Slide]] = {script: [] for script in scripts}
    require_distinct_steps(slides)
    for script in slides:
        _require_good_maths(script)
    matplotlib.use("agg")  # so that `plt.show()` opens no window to wait for
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    steps = sum(len(script.steps) for script in slides)
    with tqdm(total=steps, unit="step", disable=None, leave=False) as bar:
        for script in slides:
            bar.set_description(script.name)
            performance = Performance(script)
            for step in script.steps:
                slides[script].append(slide_of(performance.run(step)))
                bar.update()
    return slides


def _require_good_maths(script: Script) -> None:
    """Find a slip in a title or a caption before the steps take their time to run."""
    for step in (script.setup, *script.steps):
        try:
            for line in (step.title, *step.caption.split("\n")):
                if "$" in line:
                    measure(line, 1)
        except ValueError as error:
            raise ValueError(f"in the step {step.name} of {script.path}, {error}") from None


def slide_of(outcome: Outcome) -> Slide:
    # A later step may edit a plot's `.figure`, so the slide keeps the picture as it is now.
    drawings = {
        name: Drawing(each.scene, each.theme) if isinstance(each, Plot) else each
        for name, each in outcome.drawings().items()
    }
    return Slide(outcome.step, outcome.printed, drawings)


def files_of(slides: dict[Script, list[Slide]]) -> dict[str, str]:
    every = [slide for some in slides.values() for slide in some]
    figures = {name: svg for slide in every for name, svg in slide.svgs.items()}
    return figures | {INDEX: page(slides)}
