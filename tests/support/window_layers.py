"""Convolution, pooling, padding and upsampling layers with random settings."""

import numpy as np

KINDS = [
    *(
        f"{kind}{axes}d"
        for kind in ("Conv", "ConvTranspose", "MaxPool", "AvgPool")
        for axes in (1, 2)
    ),
    *(f"Adaptive{kind}Pool{axes}d" for kind in ("Avg", "Max") for axes in (1, 2)),
    *("ZeroPad1d", "ZeroPad2d", "ConstantPad2d", "ReflectionPad2d", "ReplicationPad2d"),
    "Upsample",
]


def random_case(kind, seed):
    """The settings of a layer, and an input that fits it."""
    random = np.random.default_rng(seed)
    axes = 1 if "1d" in kind else 2

    def each(low, high):
        numbers = tuple(random.integers(low, np.add(high, 1), axes).tolist())
        return numbers[0] if len(set(numbers)) == 1 else numbers

    def flag():
        return bool(random.integers(2))

    channels, size = int(random.integers(1, 3)), each(1, 3)
    settings = {"kernel_size": size, "stride": each(1, 3)}
    if "Conv" in kind:
        groups = int(random.integers(1, 3))
        channels *= groups
        settings |= {"in_channels": channels, "out_channels": groups * int(random.integers(1, 3))}
        settings |= {
            "groups": groups,
            "bias": flag(),
            "dilation": each(1, 2),
            "padding": each(0, 2),
        }
        if "Transpose" in kind:
            largest = np.maximum(settings["stride"], settings["dilation"])
            settings["output_padding"] = each(0, largest - 1)
        elif flag():
            settings["padding_mode"] = str(random.choice(["reflect", "replicate", "circular"]))
        elif flag():
            settings |= {"stride": 1, "padding": "same" if flag() else "valid"}
    elif "Adaptive" in kind:
        settings = {"output_size": each(1, 7)}
    elif "Pool" in kind:
        settings |= {"padding": each(0, np.floor_divide(size, 2)), "ceil_mode": flag()}
        settings |= {"dilation": each(1, 2)} if "Max" in kind else {"count_include_pad": flag()}
    elif "Pad" in kind:
        settings = {"padding": tuple(random.integers(-1, 4, 2 * axes).tolist())}
        settings |= {"value": 1.5} if "Constant" in kind else {}
    else:
        factor = float(random.choice([0.5, 1.5, 2, 3, 1.7]))
        settings = {"size": each(1, 16)} if flag() else {"scale_factor": factor}
    batch = (int(random.integers(1, 4)),) if kind == "Upsample" or random.random() < 0.8 else ()
    return settings, random.normal(size=(*batch, channels, *random.integers(5, 9, axes)))


def build(library, kind, settings):
    """The layer, with the same weights in every library."""
    layer = getattr(library.nn, kind)(**settings).double()
    random = np.random.default_rng(0)
    shapes = {key: tuple(x.shape) for key, x in layer.state_dict().items()}
    layer.load_state_dict({k: library.tensor(random.normal(size=s)) for k, s in shapes.items()})
    return layer


def output_and_gradients(library, layer, x):
    x = library.tensor(x, requires_grad=True)
    out = layer(x)
    out.backward(library.tensor(np.random.default_rng(1).normal(size=tuple(out.shape))))
    return [np.array(t.tolist()) for t in (out, x.grad, *[p.grad for p in layer.parameters()])]
