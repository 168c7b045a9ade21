"""The examples, over the model's decision regions, fitted surface or fitted curve."""

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.page import Message
from chalkgrad.viz.live.playground import marks
from chalkgrad.viz.live.playground.run import Run, spread
from chalkgrad.viz.themes import Theme

MOST_CLASSES = 10
_SHADES = 256 // MOST_CLASSES
_PLANE_STEPS, _LINE_STEPS, _MOST_POINTS = 61, 201, 500
_MOST_SCALAR_WORK = 12_000  # Values × grid points, beyond which a frame would be slow


class InputSpace:
    """The part of the line or the plane that holds the examples."""

    def __init__(self, X: Array) -> None:
        self._shape, self._dtype = X.shape[1:], X.dtype
        self.spans = [marks.padded(column, 0.08) for column in X.reshape(len(X), -1).T]

    @classmethod
    def of(cls, run: Run) -> "InputSpace | None":
        """None if there are more than two inputs, or if the model can't be run on a grid."""
        X = np.concatenate([X.value for X, _ in run.parts])
        if not run.task.gives_numbers or X.shape[1:] not in ((), (1,), (2,)):
            return None
        space = cls(X if X.dtype.kind == "f" else X.astype(float))
        points = _PLANE_STEPS**2 if space.is_plane else _LINE_STEPS
        if run.by_example and points * len(run.model.parameters()) > _MOST_SCALAR_WORK:
            return None
        try:
            with run.observed():
                run.outputs(space.grid(3))
        except (TypeError, ValueError, IndexError):  # It takes only whole numbers, such as tokens.
            return None
        return space

    @property
    def is_plane(self) -> bool:
        return len(self.spans) == 2

    def grid(self, steps: int) -> Tensor:
        """Evenly spaced inputs, in the order of an image's pixels."""
        axes = [np.linspace(*span, steps) for span in self.spans]
        columns = np.meshgrid(axes[0], *(axis[::-1] for axis in axes[1:]))
        return Tensor(np.stack(columns, axis=-1).reshape(-1, *self._shape).astype(self._dtype))


class DataPanel:
    def __init__(self, run: Run, space: InputSpace, theme: Theme) -> None:
        self._run, self._space, self._theme = run, space, theme
        self._steps = _PLANE_STEPS if space.is_plane else _LINE_STEPS
        self._grid = space.grid(self._steps)
        targets = np.concatenate([y.value.ravel() for _, y in run.parts]).astype(float)
        self._range = marks.padded(targets, 0 if space.is_plane else 0.15)

    @staticmethod
    def can_show(run: Run) -> bool:
        X, y = spread(run.parts[0], 2)
        if run.task.labels:
            return len(run.task.labels) <= MOST_CLASSES
        with run.observed():
            return bool(run.outputs(X).shape[1] == 1 and y.value.size == len(y))

    def setup(self) -> Message:
        labels, spans, is_plane = self._run.task.labels, self._space.spans, self._space.is_plane
        theme = self._theme
        heights = spans[1] if is_plane else (-0.5, len(labels) - 0.5) if labels else self._range
        y_labels = marks.round_numbers(heights, 6)
        if labels and not is_plane:
            y_labels = {float(k): number(label).text for k, label in enumerate(labels)}
        if labels:
            colors = [theme.palette[k % len(theme.palette)] for k in range(len(labels))]
            if self._run.task.threshold is not None:
                colors.reverse()  # The class of positive outputs gets the colour of positive ones.
            strengths = np.linspace(0.03, 0.4, _SHADES)
            table = [
                tint for color in colors for tint in marks.tints(theme.paper, color, strengths)
            ]
            key = [(f"y = {number(y).text}", k, colors[k]) for k, y in enumerate(labels)]
        else:
            colors = [theme.palette[0]]
            table = marks.signed_colors(theme)
            ends = zip(self._range, (table[0], table[-1]), strict=True)
            key = [(f"y = {number(y).text}", 0, _hex(rgb)) for y, rgb in ends if is_plane]
        points = []
        for part, examples in enumerate(self._run.parts):
            X, y = (x.value for x in spread(examples, _MOST_POINTS))
            X = X.reshape(len(X), -1)
            classes = self._run.task.classes_in(y) if labels else np.zeros(len(y), int)
            fills = [colors[k] for k in classes]
            if is_plane and not labels:
                fills = [_hex(table[round(entry)]) for entry in self._entries(y.ravel())]
            xs = marks.across(X[:, 0], spans[0])
            ys = marks.up(X[:, 1] if is_plane else classes if labels else y.ravel(), heights)
            rows = zip(
                xs.round().tolist(), ys.round().tolist(), classes.tolist(), fills, strict=True
            )
            points += [(*row, part) for row in rows]
        return {
            "title": "Decision boundary"
            if labels
            else f"Fitted {'surface' if is_plane else 'curve'}",
            "names": ["x₁", "x₂"] if is_plane else ["x", "y"],
            "x": marks.ticks(marks.round_numbers(spans[0], 6), spans[0]),
            "y": marks.ticks(y_labels, heights),
            "colors": table,
            "width": self._steps,
            "key": key,
            "points": points,
        }

    def frame(self) -> Message:
        task, steps = self._run.task, self._steps
        outputs = self._run.outputs(self._grid)
        if not task.labels:
            if self._space.is_plane:
                return {"image": marks.image(self._entries(outputs)), "line": ""}
            xs = np.linspace(0, marks.SIDE, steps)
            return {"line": marks.path(xs, marks.up(outputs[:, 0], self._range))}
        scores = task.scores(outputs)
        entries = scores.argmax(axis=1) * _SHADES + task.sureness(outputs) * (_SHADES - 1)
        lines = []
        for k in range(1, scores.shape[1]):  # The first class borders only on these.
            lead = scores[:, k] - np.delete(scores, k, axis=1).max(axis=1)
            if self._space.is_plane:
                lines.append(marks.zero_line(lead.reshape(steps, steps)))
            else:
                places = (np.flatnonzero(np.diff(lead > 0)) + 0.5) * marks.SIDE / (steps - 1)
                lines += [f"M{x:.0f} 0V{marks.SIDE}" for x in places]
        return {"image": marks.image(entries), "line": "".join(lines)}

    def _entries(self, y: Array) -> Array:
        return marks.signed_entries(2 * marks.across(y, self._range) / marks.SIDE - 1)


def _hex(rgb: list[int]) -> str:
    return f"#{bytes(rgb).hex()}"
