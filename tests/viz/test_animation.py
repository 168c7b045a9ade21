"""An animation holds still, shows each frame as it was made, and saves as a stepper does."""

import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure
from overlaps import faults
from PIL import Image

import chalkgrad as cg
from chalkgrad import Value, nn, plot
from chalkgrad.viz.plots.contours import Shades
from chalkgrad.viz.scene.heat import Scale


def wave(height, **options):
    return plot.curves(lambda x: height * cg.sin(x), **options)


def places(frame):
    """The size of the figure, and the position and limits of all its axes."""
    figure = frame.figure
    figure.draw_without_rendering()
    axes = [inner for ax in figure.axes for inner in (ax, *ax.child_axes)]
    return frame.scene.bounds, [(ax.bbox.bounds, ax.get_xlim(), ax.get_ylim()) for ax in axes]


def test_axes_titles_and_legends_leave_everything_in_place():
    def slide(k, title):
        grid = plot.panels([wave(k * j) for j in (1, 2, 3, 4)], columns=2)
        run = plot.losses({f"run {j}": [k, k / 2, k / 3] * len(title) for j in range(len(title))})
        return plot.panels(grid, "→", run, title=title)

    first, last = cg.animate([slide(0.001, "a"), slide(12345, "a\nb c")])
    assert places(first) == places(last)
    assert places(slide(0.001, "a")) != places(first)
    low, high = first.figure.axes[-1].get_ylim()
    assert low == 0 < 12345 < high


def test_without_sharing_only_the_size_is_steady():
    first, last = cg.animate([wave(0.001), wave(1000)], share=False)
    assert first.figure.axes[0].get_ylim()[1] < 1 < last.figure.axes[0].get_ylim()[1]
    assert first.scene.bounds == last.scene.bounds
    assert first.figure.axes[0].bbox.bounds == last.figure.axes[0].bbox.bounds


def test_colour_scales_and_heights_suit_every_frame():
    def net(k):
        return nn.MLP(2, [1, 1], activation="relu", weights=[[[k, k]], [[1]]])

    weak, strong = cg.animate(plot.hidden_neurons(net(k)) for k in (1, 10))
    shades = [x for f in (weak, strong) for x in f.parts[0].layers if isinstance(x, Shades)]
    assert [layer.largest for layer in shades] == [60, 60]
    low, high = cg.animate(plot.surface(lambda x, y, k=k: k * x * y) for k in (1, 10))
    assert low.parts[0].box.limits == high.parts[0].box.limits
    assert low.parts[0].box.limits[2][1] >= 10


def test_matrices_and_images_keep_their_scales_and_cells():
    arrays = np.eye(2), np.array([[-12345.0, 1], [2, 3]])
    first, last = cg.animate(plot.panels(plot.matrix(A), plot.images(A)) for A in arrays)
    assert places(first) == places(last)
    for matrix, images in (first.parts, last.parts):
        assert matrix.scale == images.scales[0] == Scale(-12345, 12345)
    assert first.parts[0].room() == last.parts[0].room()
    fixed = cg.animate(plot.matrix(A, limits=(-1, 5)) for A in arrays)
    assert fixed[0].parts[0].scale == Scale(-1, 5)


def test_the_cards_of_a_graph_stay_in_place_as_their_numbers_change():
    def graph(start):
        w = Value(start)
        loss = (w * 3 - 1) ** 2
        loss.backward()
        return cg.draw(loss), w, loss

    made = [graph(2.0), graph(0.33333)]
    assert made[0][0].scene.bounds != made[1][0].scene.bounds
    frames = cg.animate(drawing for drawing, _, _ in made)
    assert frames[0].scene.bounds == frames[1].scene.bounds
    for frame, (drawing, _, _) in zip(frames, made, strict=True):
        assert [t.text for t in frame.scene.texts] == [t.text for t in drawing.scene.texts]
        assert not faults(frame.scene)
    ends = [frame.bounds_of(loss).right for frame, (*_, loss) in zip(frames, made, strict=True)]
    assert ends[0] == ends[1]


def test_a_frame_is_kept_as_it_was_when_its_turn_came():
    model, figure, edited = nn.Linear(1, 1), Figure(), wave(1)

    def frames():
        for k in (1.0, 2.0):
            model.weight.data[:], model.bias.data[:] = k, 0
            figure.suptitle(f"figure {k}")
            edited.figure.axes[0].set_xlabel(f"edit {k}")
            yield from (plot.curves(model), figure, edited)

    animation = cg.animate(frames())
    steep = plot.curves(lambda x: 2 * x)
    assert animation[0].svg == cg.animate([plot.curves(lambda x: x), figure, steep])[0].svg
    for index, text in {1: "figure 1.0", 2: "edit 1.0", 4: "figure 2.0", 5: "edit 2.0"}.items():
        assert text in [shape.text for shape in animation[index].scene.texts]


def test_frames_of_every_kind_get_one_size(tmp_path):
    x = Value(2.0)
    figure = Figure((3, 4))
    figure.add_subplot().plot([1, 2])
    animation = cg.animate([wave(1), cg.draw(x * x), cg.Stepper(x * x).draw(0), figure])
    sizes = {Image.open(path).size for path in animation.save(tmp_path / "frame.png")}
    assert sizes == {(1920, 1080)}


def test_saving_and_indexing(tmp_path):
    animation = cg.animate(wave(k, title=f"<{k}>") for k in (1, 2, 3))
    assert len(animation) == 3
    assert animation[-1] is animation.frames()[2] is animation[1:][1]
    paths = animation.save(tmp_path / "wave.svg", slice(1, None))
    assert [path.name for path in paths] == ["wave-2.svg", "wave-3.svg"]
    assert paths[0].read_text("utf-8") == animation[1].svg
    assert b"/Count 3" in animation.save(tmp_path / "wave.pdf")[0].read_bytes()
    with Image.open(animation.save(tmp_path / "wave.gif", seconds=0.3)[0]) as gif:
        assert (gif.n_frames, gif.info["duration"], gif.height) == (3, 300, 720)
    page = animation.save(tmp_path / "wave.html", seconds=0.25)[0].read_text("utf-8")
    assert "1 / 3" in page
    assert '"pause": 250,' in page
    assert "<1>" not in page
    assert animation._repr_html_().startswith("<iframe")
    assert animation.html() == cg.animate(wave(k, title=f"<{k}>") for k in (1, 2, 3)).html()


def test_a_notebook_shows_a_long_animation_to_its_end():
    scene = cg.draw(Value(1.0)).scene
    page = cg.animate([cg.Drawing(scene)] * 250)._repr_html_()
    assert "Frame 250:" in page
    assert "One frame in 3 of 250" in page


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: cg.animate([]), ValueError, "needs a frame"),
        (lambda: cg.animate(wave(1)), TypeError, "a list or a generator"),
        (lambda: cg.animate([wave(1), np.zeros(2)]), TypeError, "frame 1 is"),
        (lambda: cg.animate([wave(1), wave(1, theme="dark")]), ValueError, "one theme"),
        (lambda: cg.animate(itertools.repeat(wave(1))), ValueError, "up to 1,000 frames"),
        (lambda: cg.animate([wave(1)])[1], IndexError, "no frame 1"),
        (lambda: cg.animate([wave(1)]).frames("forward"), ValueError, "must be a range or"),
        (lambda: cg.animate([wave(1)]).save("wave.mp4"), ValueError, "unknown extension"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_regions_fill_their_axes_while_a_feature_space_grows():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    film = cg.animate(
        plot.feature_space(lambda X, k=k: k * X, X, y, lambda phi, k=k: phi.sum(1) - 1.5 * k)
        for k in (1, 10)
    )
    for frame, k in zip(film, (1, 10), strict=True):
        ax = frame.figure.axes[-1]
        regions = frame.parts[2].layers[0]
        assert regions.x[0] <= ax.get_xlim()[0] < 0
        assert k < ax.get_xlim()[1] <= regions.x[-1]
