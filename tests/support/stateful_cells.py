"""Notebook cells that each define a function `f` with state. They run after `START`.

A cell may also replace the last four names there.
"""

START = """
    import collections, copy, functools, itertools, types
    import numpy as np
    import chalkgrad as cg
    from chalkgrad import Value, nn
    from chalkgrad.nn import functional as F

    cg.manual_seed(0)
    layer, held = nn.Linear(3, 3), types.SimpleNamespace()
    batch = lambda i: cg.tensor(np.random.default_rng(i).normal(size=(4, 3)))
    labels = lambda i: cg.tensor(np.random.default_rng(i).integers(3, size=4))
    loss = lambda x: (layer(x) ** 2).mean()
    Adam = lambda parameters: cg.optim.Adam(parameters, lr=0.1)

    optimizer = None
    between = lambda i: None  # runs before call i
    args = lambda i: [batch(i)]
    see = lambda: []  # what to compare after each call, besides the result and the parameters
"""

# These equal eager code, and are replayed.
REPLAYED = {
    "a new tuple of tensors": """
        held.s = (cg.zeros(4, 3), cg.zeros(4, 3))
        def f(x):
            a, b = held.s
            held.s = (a + x, b + a)
            return a + b
    """,
    "an LSTM's state, which is reset between calls": """
        lstm, held.s = nn.LSTM(3, 2), (cg.zeros(1, 2),) * 2
        optimizer = Adam(lstm.parameters())
        def f(x):
            out, (h, c) = lstm(x, held.s)
            held.s = (h.detach(), c.detach())
            return (out**2).sum()
        def between(i):
            if i == 4:
                held.s = (cg.ones(1, 2), cg.zeros(1, 2))
        see = lambda: [held.s, lstm.parameters()]
    """,
    "a tuple that another name holds too": """
        start = state = (cg.ones(4, 3), cg.zeros(4, 3))
        def f(x):
            global state
            state = (state[1] + x, state[0] * start[0])
            return state[0] + start[1]
        see = lambda: [start, state]
    """,
    "nested and named tuples, of which a part stays": """
        Pair = collections.namedtuple("Pair", "h c")
        held.s = (Pair(cg.ones(4, 3), cg.zeros(4, 3)), cg.ones(3))
        def f(x):
            pair, scale = held.s
            held.s = (Pair(pair.c + x, pair.h * scale), scale)
            return pair.h
        def between(i):
            if i == 3:
                held.s = (held.s[0], 2 * held.s[1])
        see = lambda: [held.s, held.s[0].c]
    """,
    "running statistics in place, in both modes": """
        class Norm(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("m", cg.zeros(3))
                self.register_buffer("v", cg.ones(3))
                self.register_buffer("n", cg.tensor(0))
            def forward(self, x):
                if self.training:
                    mu, var = x.mean(0), x.var(0)
                    with cg.no_grad():
                        self.n += 1
                        self.m += (mu - self.m) / self.n
                        self.v *= 0.9
                        self.v += 0.1 * var
                else:
                    mu, var = self.m, self.v
                return (x - mu) / cg.sqrt(var + 1e-5)
        net = nn.Sequential(layer, Norm())
        optimizer = Adam(net.parameters())
        f = lambda x: (net(x) ** 3).mean()
        between = lambda i: net.train(i % 3 != 1)
        see = lambda: net.state_dict()
    """,
    "running statistics by rebinding, and loaded between calls": """
        class Norm(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("m", cg.zeros(3))
            def forward(self, x):
                self.m = 0.9 * self.m + 0.1 * x.mean(0).detach()
                return x - self.m
        net = nn.Sequential(layer, Norm())
        optimizer = Adam(net.parameters())
        saved = copy.deepcopy(net.state_dict())
        f = lambda x: (net(x) ** 2).mean()
        between = lambda i: i == 2 and net.load_state_dict(saved)
        see = lambda: net.state_dict()
    """,
    "an average of the weights, in place": """
        ema = [p.detach().clone() for p in layer.parameters()]
        optimizer = Adam(layer.parameters())
        def f(x):
            with cg.no_grad():
                for e, p in zip(ema, layer.parameters()):
                    e *= 0.9
                    e += 0.1 * p
            return loss(x)
        see = lambda: ema
    """,
    "an average of the weights, in a dict": """
        ema = {k: p.detach().clone() for k, p in layer.named_parameters()}
        optimizer = Adam(layer.parameters())
        def f(x):
            for k, p in layer.named_parameters():
                ema[k] = 0.9 * ema[k] + 0.1 * p.detach()
            return loss(x)
        see = lambda: ema
    """,
    "a frozen copy that follows the model": """
        t = copy.deepcopy(layer)
        optimizer = Adam(layer.parameters())
        for p in t.parameters():
            p.requires_grad = False
        def f(x):
            with cg.no_grad():
                t.weight *= 0.9
                t.weight += 0.1 * layer.weight
            return ((layer(x) - t(x) - 1) ** 2).mean()
        see = lambda: t.weight
    """,
    "a counter in a tensor": """
        t = cg.tensor(0)
        def f(x):
            global t
            t += 1
            return x * t
        see = lambda: t
    """,
    "a hidden state that is reset between calls": """
        held.s = cg.zeros(4, 3)
        optimizer = Adam(layer.parameters())
        def f(x):
            s = cg.tanh(layer(x) + held.s)
            held.s = s.detach()
            return (s**2).sum()
        def between(i):
            if i == 2:
                held.s = cg.zeros(4, 3)
        see = lambda: held.s
    """,
    "two states that start as one tensor": """
        held.a = held.b = cg.zeros(4, 3)
        def f(x):
            held.a, held.b = held.a + x, held.b + held.a
            return held.a + held.b
    """,
    "a state that starts as a class attribute": """
        class C:
            m = cg.zeros(3)
        c = C()
        def f(x):
            c.m = c.m + x[0]
            return c.m
        see = lambda: (C.m, c.m)
    """,
    "two states that change places": """
        held.a, held.b = cg.zeros(4, 3), cg.ones(4, 3)
        def f(x):
            held.a, held.b = held.b, held.a
            return held.a + x
        see = lambda: (held.a, held.b)
    """,
    "a kept argument that the caller refills": """
        held.p = cg.zeros(4, 3)
        buf = batch(0)
        def f(x):
            d = x - held.p
            held.p = x
            return d
        def args(i):
            buf[:] = batch(i)
            return [buf]
    """,
    "a state that is set to another variable's tensor": """
        h0 = cg.ones(4, 3)
        held.s = cg.zeros(4, 3)
        def f(x):
            y = x + held.s
            held.s = h0
            return y
        def between(i):
            h0[0] += 1
        see = lambda: held.s
    """,
    "one new tensor in two variables": """
        held.a = cg.ones(4, 3)
        held.b = cg.zeros(4, 3)
        def f(x):
            held.a = held.b = held.a + held.b * x
            return held.a
        def between(i):
            held.a += 1
    """,
    "a ring buffer": """
        q = cg.zeros(3, 3)
        ptr = cg.tensor(0)
        def f(x):
            global ptr
            q[ptr] = x[0]
            ptr = (ptr + 1) % 3
            return q.sum(0)
        see = lambda: (q, ptr)
    """,
    "a confusion matrix": """
        c = cg.zeros(3, 3, dtype=np.int64)
        def f(x, y):
            c[y, x.argmax(1)] += 1
            return c.sum()
        args = lambda i: [batch(i), labels(i)]
        see = lambda: c
    """,
    "a random walk": """
        m = cg.zeros(3)
        def f(x):
            global m
            m += cg.randn(3)
            return x + m
    """,
    "a float32 buffer": """
        m = cg.zeros(3, dtype=np.float32)
        def f(x):
            global m
            m += x[0]
            return m * 1
    """,
    "a graph that used the buffer earlier": """
        m = cg.ones(3)
        w = cg.ones(3, requires_grad=True)
        pending = (w * m).sum()
        def f(x):
            m[:] = m + 1
            return x
        def see():
            w.grad = None
            pending.backward()
            return w.grad
    """,
    "a compiled function inside another": """
        m = cg.zeros(3)
        def g(x):
            m[:] = m + x[0]
            return m * 1
        g = wrap(g)
        def f(x):
            return g(x) + g(x)
        between = lambda i: g(batch(i))
    """,
    "layers that keep their inputs and outputs": """
        class Layer(nn.Module):
            def __init__(self):
                super().__init__()
                self.l = nn.Linear(3, 3)
            def forward(self, x):
                self.x = x
                self.out = cg.tanh(self.l(x))
                return self.out
        net = nn.Sequential(Layer(), Layer())
        def f(x):
            with cg.no_grad():
                return net(x)
    """,
    "layers that have kept the same batch": """
        class Layer(nn.Module):
            def __init__(self):
                super().__init__()
                self.l = nn.Linear(3, 3)
            def forward(self, x):
                self.x = x
                return cg.tanh(self.l(x))
        a, b = Layer(), Layer()
        optimizer = Adam([*a.parameters(), *b.parameters()])
        data = batch(0)
        a(data)
        b(data)
        f = lambda x: (a(x) + b(x)).sum()
    """,
    "a layer that has kept data that the function names": """
        class Layer(nn.Module):
            def __init__(self):
                super().__init__()
                self.l = nn.Linear(3, 3)
            def forward(self, x):
                self.x = x
                return cg.tanh(self.l(x))
        a = Layer()
        optimizer = Adam(a.parameters())
        data = batch(0)
        a(data)
        f = lambda x: (a(data) + a(x)).sum()
    """,
    "a log that is reached by its append method": """
        log = []
        add = log.append
        def f(x):
            add(x.sum())
            return x * 2
    """,
    "a log in a string": """
        held.s = ""
        def f(x):
            held.s += "."
            return x * 2
    """,
    "a list that is emptied and refilled": """
        acts = []
        def f(x):
            acts.clear()
            for k in range(2):
                x = cg.tanh(layer(x))
                acts.append(x)
            return sum(a.sum() for a in acts)
        optimizer = Adam(layer.parameters())
    """,
    "an iterator that shares its name with a method": """
        mean = iter([1, 2])
        def f(x):
            return x.mean()
    """,
    "an iterator that is never used": """
        class Trainer:
            def __init__(self):
                self.batches = itertools.cycle([1, 2])
                self.k = 2
            def loss(self, x):
                return x * getattr(self, "k")
        f = Trainer().loss
    """,
    "a result that is filled in row by row": """
        optimizer = Adam(layer.parameters())
        def f(x):
            out = cg.zeros(4, 3)
            for i in range(4):
                out[i] = layer(x[i]) + out[i - 1]
            return (out**2).sum()
    """,
    "a target that is filled in by label": """
        def f(x, y):
            t = cg.zeros(4, 3)
            t[cg.arange(4), y] = 1.0
            return (t * x).sum()
        args = lambda i: [batch(i), labels(i)]
    """,
    "the gradient of a float32 cross-entropy": """
        f = cg.grad(lambda x, y: F.cross_entropy(x, y, reduction="sum"))
        args = lambda i: [cg.tensor(batch(i), np.float32), labels(i)]
    """,
    "arrays that are kept from earlier steps": """
        optimizer = Adam(layer.parameters())
        f = loss
        kept = []
        def between(i):
            if i:
                kept.append(optimizer.state[layer.weight]["exp_avg"])
                kept.append(layer.weight.grad)
                kept.append(layer.weight.value)
        see = lambda: kept
    """,
    "optimizer state that is changed between calls": """
        optimizer = Adam(layer.parameters())
        f = loss
        def between(i):
            if i == 2:
                optimizer.state[layer.weight]["exp_avg"] *= 0
            if i == 3:
                optimizer.state.clear()
    """,
    "optimizer state that is loaded between calls": """
        optimizer = Adam(layer.parameters())
        f = loss
        def between(i):
            if i == 1:
                held.sd = optimizer.state_dict()
            if i == 4:
                optimizer.load_state_dict(held.sd)
    """,
    "zero_grad on the optimizer's own parameters": """
        optimizer = Adam(layer.parameters())
        def f(x):
            optimizer.zero_grad(set_to_none=False)
            return loss(x)
    """,
    "zero_grad on a model that is not trained": """
        d = nn.Linear(3, 1)
        optimizer = Adam(layer.parameters())
        def f(x):
            d.zero_grad()
            return d(layer(x)).sum()
        see = lambda: d.weight.grad
    """,
    "an update that writes to g, p and its state": """
        class Rule(cg.optim.Optimizer):
            def initial_state(self, settings):
                return {"v": 0.0}
            def update(self, p, g, state, settings):
                g += 0.1 * p
                state["v"] *= 0.9
                state["v"] += g
                p -= settings["lr"] * state["v"] / g.std()
                return p, state
        optimizer = Rule(layer.parameters(), {"lr": 0.1})
        f = loss
    """,
}

# These equal eager code, by being recorded again or run eagerly.
SLOWER = {
    "a state in another module": """
        cfg = types.ModuleType("cfg")
        cfg.k = 1.0
        cfg.m = cg.zeros(3)
        def f(x):
            cfg.m = cfg.m + x[0]
            return cfg.m * cfg.k
        def between(i):
            cfg.k = float(i // 2)
    """,
    "a state that becomes a tensor that is written to": """
        held.a = cg.ones(4, 3)
        held.s = cg.zeros(4, 3)
        def f(x):
            held.a += x
            held.s = held.s * 0.5 + x
            return held.s + 0
        def between(i):
            if i == 2:
                held.s = held.a
    """,
    "a buffer that is also the argument": """
        m = cg.zeros(3)
        def f(x):
            m[:] = m + 1
            return x * 1
        args = lambda i: [m]
    """,
    "a state of which only the shape is used": """
        held.s = cg.zeros(2)
        def f(x):
            n = len(held.s)
            held.s = cg.zeros(n + 1)
            return x * n
    """,
    "a state that grows": """
        held.k = cg.zeros(0, 3)
        def f(x):
            held.k = cg.cat([held.k, x])
            return held.k.sum(0)
    """,
    "a result that turns into nan": """
        m = cg.zeros(3)
        def f(x):
            m[:] = m + 1
            return cg.log(x.sum() * 0 + 2.5 - m)
        see = lambda: m
    """,
    "a cache that is cleared": """
        cache = {}
        def f(x):
            if "m" not in cache:
                cache["m"] = cg.ones(3) * held.k
            return cache["m"] * x
        def between(i):
            held.k = float(i // 2)
            if i == 4:
                cache.clear()
    """,
    "a cached function that is cleared": """
        @functools.lru_cache
        def k():
            return held.k
        held.k = 1.0
        f = lambda x: x * k()
        def between(i):
            if i == 2:
                held.k = 3.0
            if i == 4:
                k.cache_clear()
    """,
    "a property's setter": """
        class C:
            def put(self, v):
                self._last = v * self.k
            m = property(None, put)
        c = C()
        c.k = 1
        c._last = cg.zeros(3)
        def f(x):
            c.m = x[0]
            return c._last
        def between(i):
            c.k = i
    """,
    "a test of type that only a buffer shows": """
        m = cg.zeros(3)
        def f(x):
            m[:] = m + (1 if isinstance(x, float) else 2)
            return cg.ones(1)
        args = lambda i: [i + 0.5]
        see = lambda: m
    """,
    "a test of type on data that starts at zero": """
        data = cg.zeros(3)
        def f(k):
            return data * (2 if isinstance(k, float) else 3)
        args = lambda i: [i + 0.5]
        def between(i):
            data[:] = i
    """,
    "a test of type on a float that starts at zero": """
        def f(k):
            return k * (2 if isinstance(k, float) else 3)
        args = lambda i: [i + 0.0]
    """,
    "a test of type on an array that starts at zero": """
        def f(x):
            return cg.tensor(x) * 2 if isinstance(x, np.ndarray) else x
        args = lambda i: [batch(i).data * i]
    """,
    "optimizer state that is read by the function": """
        optimizer = Adam(layer.parameters())
        def f(x):
            return loss(x) * (1 + optimizer.state.get(layer.weight, {}).get("step", 0))
    """,
    "optimizer state that is read with state_of": """
        optimizer = Adam(layer.parameters())
        def f(x):
            return loss(x) * (1 + optimizer.state_of(layer.weight)["step"])
    """,
}

# A replay of these would go stale.
REFUSED = {
    "a tuple that grows": """
        held.s = (cg.zeros(4, 3),)
        def f(x):
            held.s = (*held.s, x + held.s[-1])
            return held.s[-1]
    """,
    "a tuple that holds a count": """
        held.s = (cg.zeros(4, 3), 0)
        def f(x):
            held.s = (held.s[0] + x, held.s[1] + 1)
            return held.s[0] / held.s[1]
    """,
    "running statistics in an array": """
        held.m = np.zeros(3)
        def f(x):
            held.m = 0.9 * held.m + 0.1 * x.mean(0)
            return x * 2
        args = lambda i: [batch(i).data]
        see = lambda: held.m
    """,
    "a new list of tensors": """
        ema = [p.detach().clone() for p in layer.parameters()]
        optimizer = Adam(layer.parameters())
        def f(x):
            global ema
            ema = [0.9 * e + 0.1 * p.detach() for e, p in zip(ema, layer.parameters())]
            return loss(x)
        see = lambda: ema
    """,
    "a hidden state that needs a gradient": """
        held.s = cg.zeros(4, 3)
        optimizer = Adam(layer.parameters())
        def f(x):
            held.s = cg.tanh(layer(x) + held.s.detach())
            return (held.s**2).sum()
    """,
    "a running total in a Value": """
        t = Value(0.0).detach()
        def f(x):
            global t
            t += x.detach()
            return x * 2
        args = lambda i: [Value(i + 1.0)]
        see = lambda: t
    """,
    "a counter that matters only later": """
        t = 0
        def f(x):
            global t
            t += 1
            return x * (1 if t < 4 else 2)
    """,
    "a counter that only a buffer uses": """
        held.n = 0
        m = cg.zeros(3)
        def f(x):
            held.n += 1
            m[:] = m + held.n
            return x * 2
        see = lambda: m
    """,
    "a list that is a default argument": """
        def f(x, seen=[]):
            seen.append(1)
            return x * (len(seen) > 4)
    """,
    "a list that is read by its method": """
        log = []
        size = log.__len__
        def f(x):
            log.append(1)
            return x * (size() > 4)
    """,
    "a list that is summed": """
        aux = []
        optimizer = Adam(layer.parameters())
        def f(x):
            aux.append(loss(x))
            return sum(aux)
        def between(i):
            aux.clear()
    """,
    "a deque that is read": """
        d = collections.deque([0, 0, 0, 0, 0], maxlen=5)
        def f(x):
            d.append(1)
            return x * d[0]
    """,
    "a cached copy of the weights": """
        @functools.lru_cache
        def w0():
            return layer.weight.detach().clone()
        optimizer = Adam(layer.parameters())
        f = lambda x: loss(x) + ((layer.weight - w0()) ** 2).sum()
    """,
    "a cached random tensor": """
        @functools.cache
        def proj():
            return cg.randn(3)
        f = lambda x: x * proj()
    """,
    "a loop over an iterator": """
        it = iter(range(100))
        def f(x):
            for k in it:
                return x * k
    """,
    "a generator that is reached by its method": """
        def g():
            k = 0
            while True:
                k += 1
                yield k
        nxt = g().__next__
        def f(x):
            return x * nxt()
    """,
    "a zero_grad that is replaced later": """
        optimizer = Adam(layer.parameters())
        f = loss
        def between(i):
            if i == 2:
                optimizer.zero_grad = lambda: None
    """,
    "an update that counts its calls": """
        class Rule(cg.optim.Optimizer):
            t = 0
            def update(self, p, g, state, settings):
                self.t += 1
                return p - settings["lr"] * g * (self.t < 9), state
        optimizer = Rule(layer.parameters(), {"lr": 0.1})
        f = loss
    """,
}

# The first call sets up state, and so runs eagerly. So does the first after a reset.
SET_UP = {
    "a hidden state that starts as None": """
        held.s = None
        optimizer = Adam(layer.parameters())
        def f(x):
            s = cg.tanh(layer(x) + (0 if held.s is None else held.s))
            held.s = s.detach()
            return (s**2).sum()
    """,
    "a cache that is compared with None": """
        held.s = cg.zeros(2)
        def f(x):
            k = 1 if held.s is None else 2
            held.s = x * 1
            return x * k
        def between(i):
            if i == 2:
                held.s = None
    """,
    "a flag that only a buffer shows": """
        held.first = True
        m = cg.zeros(3)
        def f(x):
            if held.first:
                m[:] = 5.0
                held.first = False
            else:
                m[:] = m + 1
            return x * 2
        see = lambda: m
    """,
    "an LSTM's state that starts as None, and is reset to that": """
        class Net(nn.Module):
            def __init__(self):
                self.lstm, self.state = nn.LSTM(3, 2, 2, dropout=0.5), None
            def forward(self, x):
                out, state = self.lstm(x, self.state)
                self.state = tuple(s.detach() for s in state)
                return out
        net = Net()
        optimizer = Adam(net.parameters())
        f = lambda x: (net(x) ** 2).sum()
        def between(i):
            if i == 4:
                net.state = None
        see = lambda: [net.state, net.parameters()]
    """,
    "a parameter that the first call makes": """
        def f(x):
            if not hasattr(held, "w"):
                held.w = nn.Parameter(cg.randn(x.shape[1]))
            return x * held.w
        see = lambda: held.w
    """,
    "a random mask that the first call draws": """
        held.mask = None
        def f(x):
            held.mask = cg.rand(3) if held.mask is None else held.mask
            return x * held.mask
    """,
}
