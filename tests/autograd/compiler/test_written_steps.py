"""A function that calls zero_grad, backward and step itself does the same when it is compiled."""

import numpy as np
import pytest
from replays import assert_equal

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

MODELS = {
    "tensors": lambda: nn.Sequential(nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 3)),
    "values": lambda: nn.MLP(2, [3, 3], activation="tanh"),
}


def batch(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(4, 2)) * (1 + 9 * (seed % 2)), rng.integers(3, size=4)


def usual(model, optimizer, X, y):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    optimizer.step()
    return loss


def clipped_by_norm(model, optimizer, X, y):
    loss = F.cross_entropy(model(X), y)
    model.zero_grad()
    loss.backward()
    size = nn.utils.clip_grad_norm_(model.parameters(), 0.8)
    optimizer.step()
    return loss, size


def clipped_by_largest_entry(model, optimizer, X, y):
    optimizer.zero_grad()
    F.cross_entropy(model(X), y).backward()
    size = nn.utils.clip_grad_norm_(optimizer.parameters(), 0.3, norm_type=np.inf)
    optimizer.step()
    return size


def clipped_by_value(model, optimizer, X, y):
    optimizer.zero_grad()
    F.cross_entropy(model(X), y).backward()
    nn.utils.clip_grad_value_(model.parameters(), 0.1)
    optimizer.step()
    return model.parameters()[0].grad


def cleared_last(model, optimizer, X, y):
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.8)
    optimizer.step()
    optimizer.zero_grad()
    return loss


def zeroed_last(model, optimizer, X, y):
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad(set_to_none=False)
    return loss


def never_cleared(model, optimizer, X, y):
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    optimizer.step()
    return loss


def in_two_halves(model, optimizer, X, y):
    optimizer.zero_grad()
    for half in (slice(2), slice(2, 4)):
        loss = F.cross_entropy(model(X[half]), y[half])
        (loss / 2).backward()
    optimizer.step()
    return loss


def edited_by_hand(model, optimizer, X, y):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    first, second, *_, last = model.parameters()
    first.grad *= 0.5
    second.grad = second.grad + last.grad.sum() if last.shape else 0.25
    optimizer.step()
    first.grad = 1.0
    return loss


def scored_afterwards(model, optimizer, X, y):
    usual(model, optimizer, X, y)
    return F.cross_entropy(model(X), y), model.parameters()[0]


def with_a_closure(model, optimizer, X, y):
    def closure():
        optimizer.zero_grad()
        loss = F.cross_entropy(model(X), y)
        loss.backward()
        return loss

    return optimizer.step(closure)


BODIES = {
    **dict.fromkeys([usual, clipped_by_norm, clipped_by_largest_entry, clipped_by_value], 1),
    **dict.fromkeys([cleared_last, in_two_halves, edited_by_hand, with_a_closure], 1),
    scored_afterwards: 1,
    **dict.fromkeys([zeroed_last, never_cleared], 2),  # The first call finds no gradients.
}


class Run:
    def __init__(self, body, make=MODELS["tensors"]):
        cg.manual_seed(0)
        self.model = model = make()
        self.optimizer = optimizer = cg.optim.Adam(model.parameters(), 0.05)
        self.step = lambda *args: body(model, optimizer, *args)

    def state(self):
        parameters = self.model.parameters()
        gradients = [p.grad if p.has_grad else np.nan for p in parameters]
        return [parameters, gradients, self.optimizer.state_dict()["state"]]


def compiled_and_eager(*args, is_given=False):
    ours, eager = Run(*args), Run(*args)
    ours.step = cg.compile(ours.step, ours.optimizer if is_given else None)
    return ours, eager


def assert_same_steps(ours, eager, calls):
    for args in calls:
        assert_equal(ours.step(*args), eager.step(*args))
        assert_equal(ours.state(), eager.state(), 1e-9)


@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("body", BODIES)
def test_each_way_to_write_a_step(body, make, is_given):
    ours, eager = compiled_and_eager(body, make, is_given=is_given)
    assert_same_steps(ours, eager, map(batch, range(4)))
    assert (ours.step.recordings, ours.step.eager_calls) == (BODIES[body], 0)


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_gradients_add_up_over_calls(make):
    def body(model, optimizer, X, y, is_last):
        loss = F.cross_entropy(model(X), y)
        loss.backward()
        if is_last:
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        return loss

    ours, eager = compiled_and_eager(body, make)
    assert_same_steps(ours, eager, [(*batch(i), i % 3 == 2) for i in range(9)])
    assert (ours.step.recordings, ours.step.eager_calls) == (2, 0)


def test_a_gradient_from_between_calls_is_not_lost():
    ours, eager = compiled_and_eager(cleared_last)
    for seed in range(2):
        assert_same_steps(ours, eager, [batch(0)])
        for run in (ours, eager):
            run.model(batch(seed)[0]).sum().backward()
        assert_same_steps(ours, eager, [batch(1)])
    assert (ours.step.recordings, ours.step.eager_calls) == (2, 0)


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("body", [usual, cleared_last, never_cleared])
def test_repeat(body, make):
    ours, eager = compiled_and_eager(body, make)
    losses = ours.step.repeat(7, *batch(0))
    assert_equal(losses, np.array([eager.step(*batch(0)).item() for _ in range(7)]))
    assert_equal(ours.state(), eager.state(), 1e-9)


@pytest.mark.parametrize("is_given", [False, True])
def test_a_call_that_runs_eagerly_takes_one_step(is_given):
    def body(model, optimizer, X, y):
        return usual(model, optimizer, X[y > 0], y[y > 0])

    ours, eager = compiled_and_eager(body, is_given=is_given)
    X = batch(0)[0]
    assert_same_steps(ours, eager, [(X, np.array(y)) for y in ([0, 1, 2, 1], [0, 0, 2, 1])])
    assert ours.step.eager_calls == 1


def test_a_gan_with_two_optimizers_and_an_average_of_the_weights():
    def run(prepare):
        cg.manual_seed(0)
        generator, critic = nn.Linear(2, 2), nn.Sequential(nn.Linear(2, 1), nn.Tanh())
        of_generator, of_critic = (cg.optim.Adam(x.parameters(), 0.1) for x in (generator, critic))
        average = cg.zeros(2, 2)

        @prepare
        def step(real):
            fake = generator(cg.randn(4, 2))
            of_critic.zero_grad()
            (critic(fake.detach()) - critic(real)).mean().backward()
            of_critic.step()
            of_generator.zero_grad()
            loss = -critic(fake).mean()
            loss.backward()
            of_generator.step()
            with cg.no_grad():
                average[:] = 0.9 * average + 0.1 * generator.weight
            return loss

        losses = [step(batch(seed)[0]) for seed in range(4)]
        parameters = generator.parameters() + critic.parameters()
        return [losses, average, parameters, [p.grad for p in parameters]], step

    found, step = run(cg.compile)
    assert_equal(found, run(lambda function: function)[0], 1e-9)
    assert (step.recordings, step.eager_calls) == (1, 0)


def test_one_compiled_step_inside_another():
    ours, eager = Run(usual), Run(usual)
    model, optimizer = ours.model, ours.optimizer
    inner = cg.compile(lambda X, y: F.cross_entropy(model(X), y), optimizer)
    ours.step = cg.compile(lambda X, y: (inner(X, y), optimizer)[0])
    assert_same_steps(ours, eager, map(batch, range(3)))
    assert (ours.step.recordings, ours.step.eager_calls) == (1, 0)


@pytest.mark.parametrize(
    "use",
    [
        lambda p: p.grad.data.clamp_(-0.1, 0.1),
        lambda p: p.grad.detach().t().mul_(0.5),
        lambda p: setattr(p.grad, "data", 2 * p.grad.data),
        lambda p: p.grad.norm(),
        lambda p: p.grad.std(),  # NumPy's, which divides by n
        lambda p: p.grad.abs().std(),  # a Tensor's, which divides by n − 1
        lambda p: (p.grad**2).sum(dim=0).std(),
    ],
)
def test_a_gradient_has_the_methods_that_it_has_in_eager_code(use):
    def body(model, optimizer, X, y):
        optimizer.zero_grad()
        F.cross_entropy(model(X), y).backward()
        result = use(model[0].weight)
        optimizer.step()
        return 0.0 if result is None else result

    ours, eager = compiled_and_eager(body)
    assert_same_steps(ours, eager, [batch(0), batch(1)])
    assert_same_steps(ours, eager, [[cg.tensor(x) for x in batch(2)]])
    assert (ours.step.recordings, ours.step.eager_calls) == (2, 0)


def test_a_seed_for_backward_can_change():
    w = cg.tensor([1.0, 2.0], requires_grad=True)
    add = cg.compile(lambda seed: (w * w).backward(seed))
    add(cg.tensor([1.0, 0.0])), add(cg.tensor([0.0, 3.0]))
    assert (w.grad.tolist(), add.recordings) == ([2, 12], 1)


def test_names_that_the_optimizer_also_has_cost_no_recordings():
    def body(model, optimizer, X, y):
        return usual(model, optimizer, X * model.state, y)

    ours, eager = compiled_and_eager(body)
    ours.model.state = eager.model.state = 2.0
    assert_same_steps(ours, eager, map(batch, range(3)))
    assert ours.step.recordings == 1


def test_an_optimizer_of_one_s_own_is_watched():
    class Sign(cg.optim.Optimizer):
        size = 1.0

        def update(self, p, g, state, settings):
            return p - settings["lr"] * self.size * cg.sign(g), {}

    w = cg.tensor([5.0], requires_grad=True)
    optimizer = Sign([w], {"lr": 1.0})
    step = cg.compile(lambda: (optimizer.zero_grad(), w.sum().backward(), optimizer.step()))
    step()
    optimizer.size = 0.5
    step()
    assert w.item() == 3.5


@pytest.mark.filterwarnings("ignore:.data and .grad are NumPy arrays")
def test_what_a_written_step_may_not_do():
    w, v = cg.tensor([1.0], requires_grad=True), Value(1.0)
    optimizer = cg.optim.Adam([w, v], 0.1)

    def step(x):
        optimizer.zero_grad()
        (w * x).sum().backward()
        optimizer.step()

    def with_a_rate(x):
        optimizer.param_groups[0]["lr"] = x
        step(x)

    for function, given, argument, message in [
        (lambda x: (step(x), step(x)), None, 1.0, "steps one parameter twice"),
        (lambda x: [(w * w).sum(), step(x)][0].backward(), None, 1.0, "a step has changed"),
        (lambda x: (step(x), optimizer.state[w]["exp_avg"]), None, 1.0, "state after its step"),
        (lambda x: cg.optim.SGD([w], 0.1).step(), None, 1.0, "no variable held"),
        (lambda x: ((w * x).sum().backward(), w.sum())[1], optimizer, 1.0, "Call both"),
        (lambda x: (step(x), w.grad.repeat(2, 0).sum()), None, 1.0, "another result on nodes"),
        (with_a_rate, None, 0.5, "changes the optimizer's lr"),
        (step, None, v, "trains its argument x"),
        (step, None, 2 * v, "computed outside it"),
    ]:
        with pytest.raises(cg.CompileError, match=message):
            cg.compile(function, given)(argument)
    assert (w.item(), w.grad, v.data, optimizer.param_groups[0]["lr"]) == (1, None, 1, 0.1)

    compiled = cg.compile(step)
    compiled(1.0)
    with pytest.raises(TypeError, match="returns the loss"):
        compiled.repeat(2, 1.0)
    w.register_hook(lambda g: 2 * g)
    with pytest.raises(cg.CompileError, match="hook on a parameter"):
        compiled(1.0)
