"""`explore`, and the page that it makes. This file, like a browser, does without matplotlib."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.explore.lettering import Box, Typesetter
from chalkgrad.viz.live.explore.runs import Run
from chalkgrad.viz.live.explore.sliders import Slider, finite, learning_rate
from chalkgrad.viz.live.messages import one_at_a_time
from chalkgrad.viz.live.page import Message, Page, collect
from chalkgrad.viz.stepper.by_edge import EdgeStep
from chalkgrad.viz.themes import Theme, get_theme

MOST_INPUTS = 12

_OPTIONS = ("lr", "hold", "title", "theme", "view", "digits", "symbols")
_COLOURS = ("paper", "ink", "muted", "faint", "value", "gradient", "highlight")
_NO_PICTURE = "Here f's graph is one that was not drawn beforehand, so it is listed instead."


def explore(
    f: Callable[..., Any], start: Mapping[str, Any] | None = None, /, **keywords: Any
) -> "Explorer":
    """A page with the graph of ``f`` and a slider on each input. ``.show()`` opens it.

    Give each input a start, as in ``w=0.5``, or a start and a range, as in ``w=(0.5, -1, 1)``.
    ``f`` gets a Value for each, and returns one number, from up to 30 nodes and no arrays.

    lr       the learning rate of the button that takes a step of gradient descent
    hold     the names of inputs that descent leaves alone, such as data
    title    a heading
    theme    "light", "dark" or "print"
    view     "flow" or "circuit"; chosen to fit by default
    digits   significant digits
    symbols  other names for ops or variables, such as {"relu": "α"}

    A keyword that ``f`` takes is an input, even if it is in this list. To have both, give the
    inputs as a dict: ``explore(f, {"lr": 0.3}, lr=0.01)``.

    >>> def loss(w, x):
    ...     return (w * x - 1) ** 2
    >>> page = cg.explore(loss, w=0.5, x=3, hold="x", lr=0.05)
    >>> page.result, page.gradients
    (0.25, {'w': 3.0, 'x': 0.5})
    >>> page.descend()
    >>> page.values
    {'w': 0.35, 'x': 3.0}
    """
    if not callable(f):
        raise TypeError(f"explore takes a function, as in explore(f, w=0.5), not {f!r:.60}")
    signature = inspect.signature(f)
    parameters = signature.parameters
    if start is None:
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        start = {k: x for k, x in keywords.items() if k in parameters or takes_any}
        keywords = {k: x for k, x in keywords.items() if k not in start}
    if not isinstance(start, Mapping):
        raise TypeError(f"give the inputs by name, as in explore(f, w=0.5), not as {start!r:.60}")
    if unknown := [name for name in keywords if name not in _OPTIONS]:
        raise TypeError(
            f"{unknown[0]} is neither an input of f{signature} nor one of {', '.join(_OPTIONS)}"
        )
    for name, p in parameters.items():
        is_needed = p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        if is_needed and name not in start:
            raise TypeError(f"f's input {name} needs a start, as in explore(f, {name}=1)")
    page = Explorer(f, start, **keywords)
    collect(page)
    return page


class Explorer(Page):
    """What ``explore`` gives. ``values``, ``result`` and ``gradients`` follow the sliders."""

    view = "explore"

    def __init__(
        self,
        f: Callable[..., Any],
        start: Mapping[str, Any],
        lr: float = 0.1,
        hold: str | Iterable[str] = (),
        title: str = "",
        theme: str | Theme = "light",
        view: Literal["flow", "circuit"] | None = None,
        digits: int = 3,
        symbols: Mapping[str, str] | None = None,
    ) -> None:
        if not 1 <= len(start) <= MOST_INPUTS:
            raise ValueError(
                f"explore takes from 1 to {MOST_INPUTS} inputs, each with a start such as w=0.5, "
                f"not {len(start)}"
            )
        if view not in (None, "flow", "circuit"):
            raise ValueError(f"unknown view {view!r}; choose from flow, circuit")
        name = getattr(f, "__name__", "")
        self._call = f"{name if name.isidentifier() else 'f'}({', '.join(start)})"
        super().__init__(plain(str(title)) if title else self._call)
        self._f, self._symbols, self._digits = f, symbols, digits
        self._theme, self._graph_view = get_theme(theme), view
        self._sliders = {name: Slider.of(name, given) for name, given in start.items()}
        self._lr, self._held = learning_rate(lr), self._checked_names(hold)
        self._step: int | None = None  # None is the last, however many there are.
        self._values = self._start
        self._outcome: Run | Exception = self._run_at(self._values)
        self._descent = ""  # what the last step of descent did, until something else moves

    @property
    def values(self) -> dict[str, float]:
        """The value of each input, by name, as the sliders have it."""
        return dict(self._values)

    @property
    def result(self) -> float:
        """f at the sliders' values. If f raises an error there, so does this."""
        return self._run.result

    @property
    def gradients(self) -> dict[str, float]:
        """The gradient for each input, held or not."""
        return dict(self._run.gradients)

    def set(self, /, **values: float) -> None:
        """Move sliders, as in ``page.set(w=2)``. An open page follows."""
        self._from_python({"values": values})

    def descend(self) -> None:
        """Take a step of gradient descent, as the button does."""
        with one_at_a_time:
            self._descend()
            self._from_python({})

    def reset(self) -> None:
        """Put the sliders back at their starts."""
        self._from_python({"do": "reset"})

    def __repr__(self) -> str:
        run, width = self._outcome, max(map(len, self._values))
        if isinstance(run, Exception):
            lines = [f"{self._call} raises {_error_text(run)}"]
        else:
            lines = [f"{self._call} = {self._text(run.result)}"]
        for name, x in self._values.items():
            gradient = self._text(run.gradients[name]) if isinstance(run, Run) else "?"
            held = "held" * (name in self._held)
            lines.append(f"  {name:{width}} = {self._text(x):9} gradient {gradient:9} {held}")
        return "\n".join([*map(str.rstrip, lines), "Use .show() for the graph and its sliders."])

    def prepare(self) -> Message:
        from chalkgrad.viz.live.explore.pictures import prepared  # It needs matplotlib.

        with np.errstate(all="ignore"):
            return prepared(
                self._run_at, self._sliders, self._graph_view, self._digits, self._theme
            )

    def opening(self, settings: Mapping[str, str]) -> Message:
        for key, text in settings.items():
            with suppress(ValueError, TypeError):  # A link may be older than the function.
                self._apply(_event_for(key, text))
        sliders = self._sliders.items()
        return {
            "title": self.title,
            "colours": {name: getattr(self._theme, name) for name in _COLOURS},
            "isDark": sum(bytes.fromhex(self._theme.paper[1:])) < 3 * 128,
            "sliders": [{"name": k, **x._asdict(), "notch": x.notch} for k, x in sliders],
            "glyphs": self._drawn["glyphs"],
            "graphs": [graph["pictures"] for graph in self._drawn["graphs"]],
            "frame": self._frame(),
        }

    def answer(self, event: Message) -> Message:
        """An event has any of "values", "lr", "hold" and "step", and may "do" something after."""
        self._apply(event)
        if event.get("do") == "descend":
            try:
                self._descend()
            except ValueError as refusal:
                self._descent = f"No step was taken: {refusal}."
        return self._frame()

    # Changing the state

    @property
    def _start(self) -> dict[str, float]:
        return {name: slider.start for name, slider in self._sliders.items()}

    @property
    def _run(self) -> Run:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def _run_at(self, values: Mapping[str, float]) -> Run:
        return Run(self._f, values, self._symbols, self._digits)

    def _checked_names(self, given: Any) -> list[str]:
        names = list(given) if isinstance(given, Iterable) and type(given) is not str else [given]
        for name in names:
            if not isinstance(name, str) or name not in self._sliders:
                raise ValueError(f"there is no input {name!r:.60} in {self._call}")
        return [name for name in self._sliders if name in names]

    def _apply(self, event: Message) -> None:
        """Everything is checked before anything changes."""
        moves, step = event.get("values", {}), event.get("step", self._step)
        if unknown := event.keys() - {"values", "lr", "hold", "step", "do"}:
            raise ValueError(f"an event has no {min(unknown)!r}")
        if event.get("do") not in (None, "descend", "reset"):
            raise ValueError(f"a page can descend or reset, but not {event['do']!r:.60}")
        if not isinstance(moves, dict):
            raise ValueError("values must give a number for each name")
        if step is not None and (type(step) is not int or step < -1):
            raise ValueError(f"a step is a whole number from −1, not {step!r:.60}")
        moves = {name: finite(moves[name], name) for name in self._checked_names(moves)}
        lr = learning_rate(event.get("lr", self._lr))
        self._held = self._checked_names(event.get("hold", self._held))
        self._lr, self._step = lr, step
        if event.get("do") == "reset":
            moves = self._start
        if moves:
            self._move(moves)

    def _move(self, moves: Mapping[str, float]) -> None:
        self._values, self._descent = {**self._values, **moves}, ""
        try:
            self._outcome = self._run_at(self._values)
        except Exception as error:
            self._outcome = error

    def _descend(self) -> None:
        if isinstance(before := self._outcome, Exception):
            raise ValueError("f raises an error here, so there is no gradient")
        free = [name for name in self._values if name not in self._held]
        if not free:
            raise ValueError("every input is held")
        moves = {name: self._values[name] - self._lr * before.gradients[name] for name in free}
        if spoilt := [name for name, x in moves.items() if not math.isfinite(x)]:
            raise ValueError(f"{spoilt[0]} would become {number(moves[spoilt[0]])}")
        self._move(moves)
        if isinstance(after := self._outcome, Run):
            change = f"{self._text(before.result)} to {self._text(after.result)}"
            advice = " It rose, so try a smaller learning rate." * (after.result > before.result)
            self._descent = f"The step took {after.names[after.root]} from {change}.{advice}"

    def _from_python(self, event: Message) -> None:
        with one_at_a_time:
            self._apply(event)
            if self.listeners:
                self.push(self._frame())

    # Telling the view

    @cached_property
    def _drawn(self) -> Message:
        return self.prepared or self.prepare()

    @cached_property
    def _typesetter(self) -> Typesetter:
        return Typesetter(self._drawn["metrics"].__getitem__, self._digits)

    def _text(self, x: float) -> str:
        return number(x, self._digits).text

    def _frame(self) -> Message:
        frame: Message = {"values": self.values, "lr": self._lr, "hold": self._held}
        frame["settings"] = self._settings()
        if isinstance(run := self._outcome, Exception):
            notice = f"Here f raises {_error_text(run)}"
            return frame | {"notice": f"{notice} {self._descent}".strip(), "isWarning": True}
        with np.errstate(all="ignore"):
            return frame | self._shown(run)

    def _settings(self) -> dict[str, str]:
        settings = {f"at.{name}": repr(x) for name, x in self._values.items()}
        step = "last" if self._step is None else str(self._step + 1)
        return settings | {"lr": repr(self._lr), "hold": ",".join(self._held), "step": step}

    def _shown(self, run: Run) -> Message:
        step = run.steps - 1 if self._step is None else min(self._step, run.steps - 1)
        outlines = [graph["outline"] for graph in self._drawn["graphs"]]
        graph = outlines.index(run.outline) if run.outline in outlines else None
        numbers, warning = run.numbers(step), run.warning()
        unseen = _NO_PICTURE if graph is None and run.steps else ""
        shown: Message = {
            "step": step,
            "steps": run.steps,
            "forward": len(run.passes.results),
            "graph": graph,
            "result": f"{run.names[run.root]} = {self._text(run.result)}",
            "gradients": {name: self._text(g) for name, g in run.gradients_at(step).items()},
            "notice": " ".join(filter(None, [self._descent, warning or unseen])),
            "isWarning": bool(warning),
            "listing": [
                [
                    run.names.equation(node).text,
                    *(str(numbers.get(f"{kind}-{i}", "?")) for kind in ("value", "gradient")),
                ]
                for i, node in enumerate(run.names.graph.nodes)
            ],
            "said": EdgeStep(step, run.explainer).lines() if step >= 0 else [],
        }
        if graph is not None:
            shown["numbers"] = {slot: term.text for slot, term in numbers.items()}
            terms = {term.text: term for term in numbers.values()}
            shown["lettering"] = {k: _lettering(self._typesetter.term(x)) for k, x in terms.items()}
        if graph is not None and step >= 0:
            widths = self._drawn["graphs"][graph]["widths"][step]
            with suppress(KeyError):  # Without a glyph, the view shows the text in "said".
                boxes = self._typesetter.caption(run.explainer(step)).items()
                shown["caption"] = {k: _lettering(box, widths.get(k, 0)) for k, box in boxes}
        return shown


def _lettering(box: Box, least_width: float = 0) -> Message:
    return {
        "size": [round(x, 3) for x in (max(box.width, least_width), box.ascent, box.descent)],
        "marks": [[key, *(round(x, 3) for x in place)] for key, *place in box.marks],
    }


def _event_for(key: str, text: str) -> Message:
    """A setting from the address, as the event that would make it."""
    if key.startswith("at."):
        return {"values": {key.removeprefix("at."): float(text)}}
    if key == "hold":
        return {"hold": list(filter(None, text.split(",")))}
    if key == "step":
        return {"step": None if text == "last" else int(text) - 1}
    return {"lr": float(text)} if key == "lr" else {}


def _error_text(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
