"""How long each kind of file takes to write, and how that grows with ten times the frames."""

import io
import tracemalloc
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import forget_typesetting, scalar_graph
from harness import OURS, heading, race, report_time

import chalkgrad as cg
from chalkgrad import Value, cli, nn, plot
from chalkgrad.nn import functional as F
from chalkgrad.viz.live.picture import PicturePage

PICTURES = ("svg", "png", "pdf", "tex", "pptx")
SEQUENCES = (*PICTURES, "gif", "html")
FEW, MANY = 2, 20  # frames
LAB = """\
import chalkgrad as cg

cg.explore(lambda w, b: (cg.sigmoid(w * 2 + b) - 1) ** 2, w=0.5, b=-1)
cg.playground()
"""


def timed(work, rounds=3):
    def afresh():
        forget_typesetting()
        work()

    return race({OURS: afresh}, rounds=rounds)[OURS]


def peak_memory(work):
    """What Python and NumPy allocate, once the text is typeset. Pillow's images are not counted."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def time_picture(name, make, folder):
    for extension in PICTURES:
        path = folder / f"picture.{extension}"
        report_time(f"{name}, as .{extension}", timed(lambda path=path: make().save(path)), 0.3)
    report_time(f"{name}, as the page for `show`", timed(lambda: PicturePage(make())), 0.3)


def time_steps(root, folder):
    stepper = cg.Stepper(root)
    for extension in SEQUENCES:
        path = folder / f"steps.{extension}"
        few, many = (partial(stepper.save, path, slice(-count, None)) for count in (FEW, MANY))
        short, seconds = timed(few, rounds=1), timed(many, rounds=1)
        memory = peak_memory(many) / peak_memory(few)
        growth = f"{seconds / short:.1f}× the time and {memory:.1f}× the memory of {FEW}"
        report_time(f"{MANY} steps as .{extension}: {growth}", seconds)


def time_animation(name, frame):
    for count in (FEW, MANY):
        seconds = timed(lambda count=count: cg.animate(map(frame, range(count))).html(), rounds=1)
        report_time(f"{count} {name}, animated in a player", seconds)


def small_graph(k):
    a, b = Value(k / 7), Value(1.0)
    return (a + b) * (b + 1)


def time_command(name, *arguments):
    def work():
        with redirect_stdout(io.StringIO()):
            if cli.main(list(map(str, arguments))):
                raise RuntimeError(f"{name} failed")

    report_time(name, timed(work, rounds=1))


def weigh_players():
    X, K = cg.randn(15, 15, requires_grad=True), cg.randn(3, 3, requires_grad=True)
    for name, stepper in {
        "9 steps of (a + b)(b + 1)": cg.Stepper(small_graph(14)),
        "300 steps of a 15×15 convolution": cg.Stepper(F.conv2d(X, K).sum(), by="entry"),
    }.items():
        print(f"  the player for {name}: {len(stepper.html(slice(300)).encode()) / 1000:.0f} KB")


def main(folder):
    cg.manual_seed(0)
    root, data = scalar_graph(20), cg.datasets.moons(200, noise=0.2, seed=0)
    model = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 1))
    heading("Exports, from the graph or the model to the file")
    time_picture("a circuit of 20 nodes", lambda: cg.draw(root), folder)
    time_picture("a decision boundary", lambda: plot.decision_boundary(model, *data), folder)
    time_steps(root, folder)
    time_animation("plots", lambda k: plot.curves(lambda x: k * cg.sin(x)))
    time_animation("graphs", lambda k: cg.draw(small_graph(k)))
    time_command("the deck of one lesson", "slides", "backprop", "-o", folder / "deck")
    time_command("the same as .pptx", "slides", "backprop", "-o", folder / "deck.pptx")
    (folder / "lab.py").write_text(LAB)
    time_command("a site of two live pages", "site", folder / "lab.py", "-o", folder / "site")
    print(f"  its python.zip: {(folder / 'site/python.zip').stat().st_size / 1000:.0f} KB")
    weigh_players()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
