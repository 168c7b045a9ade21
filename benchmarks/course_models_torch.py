"""The course models in PyTorch, eager and compiled, with each setting that might be the fastest."""

from functools import partial
from itertools import chain, product

import course_models_tasks as tasks
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

torch.set_num_threads(1)
torch._dynamo.config.allow_rnn = True
torch._dynamo.config.trace_autograd_ops = True  # lets one graph hold both passes and the update
torch._dynamo.config.recompile_limit = 100  # Every variant compiles the same function.


def setting(task, start, way):
    model = tasks.new_model(torch, task, start)
    X, y = map(torch.tensor, task.data())
    if "channels_last" in way:
        model, X = (x.to(memory_format=torch.channels_last) for x in (model, X))
    return model, partial(task.loss, torch, model), X, y


def eager(task, start, way):
    model, loss_fn, X, y = setting(task, start, way)
    optimizer = tasks.new_optimizer(torch, task, model, fused="fused update" in way)
    if "plain attention" in way:
        loss_fn = sdpa_kernel(SDPBackend.MATH)(loss_fn)
    return tasks.eager_step(loss_fn, optimizer, X, y)


def compiled(task, start, way):
    """A single graph from the data to the updated weights."""
    model, loss_fn, X, y = setting(task, start, way)
    if isinstance(model, torch.nn.LSTM):
        # Otherwise it picks oneDNN's LSTM, whose compiled backward pass fails. No gradient is
        # computed for X.
        X.requires_grad_()
    weights = list(model.parameters())
    memory = tasks.new_memory(task, [weight.detach() for weight in weights])

    @torch.compile(fullgraph=True, dynamic=False, options={"cpp_wrapper": "C++ wrapper" in way})
    def step():
        loss = loss_fn(X, y)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            new_weights, new_memory = tasks.updated(task, weights, gradients, memory)
            for old, new in zip(
                chain(weights, *memory), chain(new_weights, *new_memory), strict=True
            ):
                old.copy_(new)
        return loss.detach()

    return step


def layouts(task):
    return ["NCHW", "channels_last"] if isinstance(task, tasks.CNN) else [""]


def variants(make, task, start, *choices):
    return {", ".join(filter(None, way)): make(task, start, way) for way in product(*choices)}


def eager_variants(task, start):
    attends = type(task) in (tasks.Block, tasks.GPT)
    attention = ["fused attention", "plain attention"] if attends else [""]
    return variants(eager, task, start, layouts(task), attention, ["plain update", "fused update"])


def compiled_variants(task, start):
    return variants(compiled, task, start, layouts(task), ["Python wrapper", "C++ wrapper"])
