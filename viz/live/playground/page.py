"""The playground's page: it holds a run, and answers the view's events with frames."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from threading import RLock
from typing import Any

from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn import Module
from chalkgrad.nn.arguments import count
from chalkgrad.nn.features.splits import Data, examples
from chalkgrad.nn.training.batch_loss import LossFunction
from chalkgrad.nn.training.history import DivergenceError
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.page import Message, Page, collect
from chalkgrad.viz.live.playground.data_panel import DataPanel, InputSpace
from chalkgrad.viz.live.playground.gradient_panel import GradientPanel
from chalkgrad.viz.live.playground.loss_panel import LossPanel
from chalkgrad.viz.live.playground.marks import is_grey
from chalkgrad.viz.live.playground.network_panel import NetworkPanel
from chalkgrad.viz.live.playground.run import MOST_MEASURED, Run
from chalkgrad.viz.live.playground.sandbox import Sandbox
from chalkgrad.viz.live.playground.script import script
from chalkgrad.viz.live.playground.settings import MOST_LAYERS, MOST_NEURONS, Settings
from chalkgrad.viz.live.playground.trainee import handed_back
from chalkgrad.viz.themes import Theme, get_theme

_MOST_STEPS = 1024  # in one frame
_PARTS = ("training", "held out")
_COLORS = (
    "paper",
    "ink",
    "muted",
    "faint",
    "value",
    "gradient",
    "positive",
    "negative",
    "highlight",
)


def playground(
    model: Module | None = None,
    X: Any = None,
    y: Any = None,
    *,
    loss: LossFunction | None = None,
    validation: Any = "auto",
    title: str = "Playground",
    theme: str | Theme = "light",
    **settings: Any,
) -> "Playground":
    """A page that trains a copy of the model on X and y while you watch. ``.show()`` opens it.

    With no model, the page offers data sets, features and layers, and shows its set-up as Python.

    loss          by default cross-entropy for class labels, and mean squared error for quantities
    validation    the fraction of the examples to hold out, (X_val, y_val), or None. By default a
                  quarter, if there are 20 or more
    title         a heading
    theme         "light", "dark" or "print"

    The other keywords are the page's settings:

    seed          for the split, the order of the batches and dropout; by default 0
    optimizer     "SGD", "momentum", "Adagrad", "RMSprop", "Adam" (the default) or "AdamW"
    lr, batch_size, weight_decay
                  where those controls start: by default at 0.01, 32 and 0
    data, noise, features, layers, activation
                  with no model, the set-up to start from, as in data="spirals", layers=[8, 4]

    >>> model = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 1))
    >>> page = cg.playground(model, *cg.datasets.moons(200), lr=0.03)
    >>> trained = page.step(100).model
    """
    if loss is not None and (isinstance(loss, type) or not callable(loss)):
        raise TypeError(f"loss is a function such as F.mse_loss or nn.MSELoss(), not {loss!r:.60}")
    if isinstance(validation, str) and validation == "auto":
        validation = 0.25 if X is None or y is None or len(examples(X, y)[0]) >= 20 else None
    is_pair = isinstance(validation, tuple | list)
    if not is_pair and not isinstance(validation, float | int | None):
        raise TypeError(f"validation is a fraction, (X_val, y_val) or None, not {validation!r:.40}")
    if model is None and X is None and y is None:
        if loss is not None or is_pair or validation is None:
            raise TypeError(
                "with no model, the page chooses the loss, and validation is a fraction"
            )
        given, start = None, Settings(sandbox=Sandbox())
    elif not isinstance(model, Module):
        raise TypeError(f"the model must be an nn.Module, not {model!r:.60}")
    elif X is None or y is None:
        raise TypeError("a model needs its data: playground(model, X, y)")
    else:
        data = tuple(Tensor(x.value.copy()) for x in examples(X, y))
        given, start = (deepcopy(model), data), Settings()
    start = start.changed(settings)
    page = Playground(given, loss, deepcopy(validation), start, str(title), get_theme(theme))
    collect(page)
    return page


class Playground(Page):
    """Live training, as ``cg.playground`` makes it. The REPL and the page drive the same run.

    show()            opens the page
    step(n), reset()  do what the buttons do
    model             a copy of the model as trained so far
    losses            its loss on the training and the held-out examples
    code              Python that repeats the run, if the page built the model
    """

    view = "playground"

    def __init__(
        self,
        given: tuple[Module, Data] | None,
        loss: LossFunction | None,
        validation: Any,
        settings: Settings,
        title: str,
        theme: Theme,
    ) -> None:
        super().__init__(title)
        self._given, self._loss, self._validation, self._theme = given, loss, validation, theme
        self._lock = RLock()  # Events come from a server's thread, while the user has the REPL.
        self._version = 0  # A view that has an older one needs the set-up again.
        self._start(settings)

    @property
    def model(self) -> Module:
        """A copy of the model with the weights that it has now."""
        with self._lock:
            return handed_back(self._run.model, self._original)

    @property
    def losses(self) -> dict[str, float]:
        """The model's loss in eval mode, under "training" and "held out"."""
        return dict(zip(_PARTS, self._run.latest.losses, strict=False))

    @property
    def steps(self) -> int:
        """How many times the weights have been updated since the last reset."""
        return self._run.steps

    @property
    def code(self) -> str:
        """A script that takes the same steps and prints the same losses."""
        with self._lock:
            if (sandbox := self._run.settings.sandbox) is None:
                raise ValueError("only playground() with no model has code, as it built the model")
            return script(sandbox, self._run, self._validation)

    def step(self, n: int = 1) -> "Playground":
        """Update the weights n times, each on one batch, and return this playground.

        Divergence raises nn.DivergenceError.
        """
        last = self.steps + count("n", n, 0)
        while self.steps < last and not self._run.problem:
            with self._lock:
                self._train(last - self.steps)
        self.push({"changed": True})
        if isinstance(self._run.failure, DivergenceError):
            raise DivergenceError(self._run.problem)
        if self._run.failure:
            raise self._run.failure
        return self

    def reset(self) -> "Playground":
        """Go back to the first weights, keep the settings, and return this playground."""
        with self._lock:
            self._start(self._run.settings)
        self.push({"changed": True})
        return self

    def opening(self, settings: Mapping[str, str]) -> Message:
        with self._lock:
            chosen, notices = self._run.settings, []
            # The data set comes first, since it brings its own noise and features.
            for name in sorted(settings, key=lambda name: name != "data"):
                try:
                    chosen = chosen.changed({name: settings[name]})
                except ValueError as error:
                    notices.append(f"Ignored in the address: {error}.")
            self._choose(chosen)
            return self._frame({}) | {"notice": " ".join(notices[:3])}

    def answer(self, event: Message) -> Message:
        with self._lock:
            match event:
                case {"do": "train", "steps": int(steps)} if 1 <= steps <= _MOST_STEPS:
                    self._train(steps)
                case {"do": "set", "settings": dict(changes)}:
                    self._choose(self._run.settings.changed(changes))
                case {"do": "reset"}:
                    self._start(self._run.settings)
                case {"do": "look"}:
                    pass
                case _:
                    raise ValueError(f"the playground has no such event: {event!r:.80}")
            return self._frame(event)

    def __repr__(self) -> str:
        with self._lock:
            run = self._run
            settings = ", ".join(f"{name}={text}" for name, text in run.settings.texts().items())
            lines = [f"{self.title}: epoch {int(run.epochs)}, step {run.steps}", f"  {settings}"]
            for part, (loss, accuracy) in zip(_PARTS, self._readings(), strict=False):
                lines.append(f"  {part}: {run.task.loss_name} {loss}  {accuracy}".rstrip())
            return "\n".join([*lines, f"  {run.problem or '.show() opens the page.'}"])

    def _start(self, settings: Settings) -> None:
        if settings.sandbox:
            model: Module = settings.sandbox.model(settings.seed)
            data: Data = settings.sandbox.examples(settings.seed)
        else:
            assert self._given is not None
            model, data = self._given
        run = Run(model, data, self._loss, self._validation, settings)
        self._original, self._run = model, run
        self._data: DataPanel | None = None
        self._network: NetworkPanel | None = None
        if space := InputSpace.of(run):
            if DataPanel.can_show(run):
                self._data = DataPanel(run, space, self._theme)
            with suppress(ValueError):
                self._network = NetworkPanel(run, space, self._theme)
        self._gradients, self._curves = GradientPanel(run), LossPanel()
        self._curves.add(0, run.latest.losses)
        self._version += 1

    def _choose(self, settings: Settings) -> None:
        old = self._run.settings
        if (settings.sandbox, settings.seed) != (old.sandbox, old.seed):
            self._start(settings)
        elif settings != old:
            self._run.retune(settings)
            self._version += 1

    def _train(self, steps: int) -> None:
        self._run.train(steps)
        self._curves.add(self._run.epochs, self._run.latest.losses)

    def _readings(self) -> list[tuple[str, str]]:
        latest = self._run.latest
        # Rounding down keeps 100% for a model that makes no mistake.
        shares = [f"{int(100 * share + 1e-9)}% right" for share in latest.accuracies] or ["", ""]
        return [(number(x).text, share) for x, share in zip(latest.losses, shares, strict=False)]

    def _frame(self, event: Message) -> Message:
        """What changes as the model trains. The event says what its view has and shows."""
        run, shown = self._run, event.get("show")
        frame: Message = {
            "epoch": int(run.epochs),
            "steps": run.steps,
            "problem": run.problem,
            "readings": self._readings(),
            "curves": self._curves.frame(),
        }
        with run.observed():
            if self._data:
                frame["data"] = self._data.frame()
            if self._network and shown != "layers":
                frame["network"] = self._network.frame(shown == "gradients")
            else:
                frame["layers"] = self._gradients.frame()
        if run.settings.sandbox:
            frame["code"] = self.code
        if event.get("version") != self._version:
            frame["setup"] = self._setup()
        return frame

    def _setup(self) -> Message:
        run, theme, sandbox = self._run, self._theme, self._run.settings.sandbox
        features = [sandbox.offered[name] for name in sandbox.features] if sandbox else []
        is_sampled = any(len(X) > MOST_MEASURED for X, _ in run.parts)
        return {
            "version": self._version,
            "title": self.title,
            "colors": {name: getattr(theme, name) for name in _COLORS},
            "isGrey": is_grey(theme),
            "settings": run.settings.texts(),
            "menus": run.settings.menus(),
            "parts": _PARTS[: len(run.parts)],
            "loss": run.task.loss_name + f", on up to {MOST_MEASURED} examples" * is_sampled,
            "data": self._data and self._data.setup(),
            "network": self._network and self._network.setup(features),
            "layers": self._gradients.setup(),
            "sandbox": sandbox
            and {
                "features": sandbox.offered,
                "layers": sandbox.layers,
                "mostLayers": MOST_LAYERS,
                "mostNeurons": MOST_NEURONS,
            },
        }
