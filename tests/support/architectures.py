"""The models of a deep learning course, each with an input."""

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F


class Residual(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1), nn.BatchNorm2d(outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        y = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x)))))
        y += self.shortcut(x)
        return F.relu(y)


class Functional(nn.Module):
    def __init__(self):
        self.conv1, self.conv2 = nn.Conv2d(1, 6, 5), nn.Conv2d(6, 16, 5)
        self.fc1, self.fc2 = nn.Linear(256, 50), nn.Linear(50, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2).view(-1, 256)
        x = F.dropout(F.relu(self.fc1(x)), 0.25, training=self.training)
        return F.log_softmax(self.fc2(x), dim=1)


class Autoencoder(nn.Module):
    def __init__(self):
        self.encoder = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 2))
        self.decoder = nn.Sequential(
            nn.Linear(2, 128), nn.ReLU(), nn.Linear(128, 784), nn.Sigmoid()
        )

    def forward(self, x):
        return self.decoder(self.encoder(x))


class Variational(nn.Module):
    def __init__(self):
        self.hidden, self.mean, self.spread = nn.Linear(20, 8), nn.Linear(8, 2), nn.Linear(8, 2)
        self.decoder = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 20))

    def forward(self, x):
        h = F.relu(self.hidden(x))
        mean, log_variance = self.mean(h), self.spread(h)
        z = mean + cg.exp(0.5 * log_variance) * cg.randn(*mean.shape)
        return self.decoder(z), mean, log_variance


class UNet(nn.Module):
    def __init__(self):
        sizes = [(1, 4), (4, 8), (8, 16), (24, 8), (12, 1)]
        self.convs = [nn.Conv2d(a, b, 3, padding=1) for a, b in sizes]
        self.pool, self.up = nn.MaxPool2d(2), nn.Upsample(scale_factor=2)

    def forward(self, x):
        a = self.convs[0](x)
        b = self.convs[1](self.pool(a))
        c = self.convs[2](self.pool(b))
        d = self.convs[3](cg.cat([self.up(c), b], 1))
        return self.convs[4](cg.cat([self.up(d), a], 1))


class Inception(nn.Module):
    def __init__(self):
        self.a, self.b1, self.b2 = nn.Conv2d(3, 4, 1), nn.Conv2d(3, 4, 1), nn.Conv2d(4, 8, 3, 1, 1)
        self.c1, self.c2 = nn.MaxPool2d(3, 1, 1), nn.Conv2d(3, 2, 1)

    def forward(self, x):
        return cg.cat([self.a(x), self.b2(self.b1(x)), self.c2(self.c1(x))], 1)


class Siamese(nn.Module):
    def __init__(self):
        self.tower = nn.Sequential(nn.Linear(6, 8), nn.ReLU(), nn.Linear(8, 4))
        self.head = nn.Linear(4, 1)

    def forward(self, left, right):
        return self.head((self.tower(left) - self.tower(right)).abs())


class SelfAttention(nn.Module):
    def __init__(self):
        self.qkv, self.proj = nn.Linear(16, 48), nn.Linear(16, 16)
        self.register_buffer("mask", cg.tril(cg.ones(8, 8)))

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = (y.view(B, T, 2, 8).transpose(1, 2) for y in self.qkv(x).split(16, dim=2))
        scores = (q @ k.transpose(-2, -1) / 8**0.5).masked_fill(self.mask[:T, :T] == 0, -1e9)
        return self.proj((F.softmax(scores, dim=-1) @ v).transpose(1, 2).reshape(B, T, C))


class Block(nn.Module):
    def __init__(self):
        self.ln1, self.attn, self.ln2 = nn.LayerNorm(16), SelfAttention(), nn.LayerNorm(16)
        self.mlp = nn.Sequential(nn.Linear(16, 64), nn.GELU(), nn.Linear(64, 16))

    def forward(self, x):
        x = x + self.attn(self.ln1(x))
        return x + self.mlp(self.ln2(x))


class GPT(nn.Module):
    def __init__(self):
        self.wte, self.wpe = nn.Embedding(50, 16), nn.Embedding(8, 16)
        self.blocks = nn.ModuleList([Block(), Block()])
        self.ln, self.head = nn.LayerNorm(16), nn.Linear(16, 50, bias=False)
        self.head.weight = self.wte.weight

    def forward(self, tokens):
        x = self.wte(tokens) + self.wpe(cg.arange(tokens.shape[1]))
        for block in self.blocks:
            x = block(x)
        return self.head(self.ln(x)), None


class Tagger(nn.Module):
    def __init__(self):
        self.embed, self.head = nn.Embedding(50, 8), nn.Linear(16, 5)
        self.lstm = nn.LSTM(8, 16, num_layers=2, batch_first=True)

    def forward(self, tokens):
        return self.head(self.lstm(self.embed(tokens))[0])


class CellLoop(nn.Module):
    def __init__(self):
        self.cell, self.head = nn.GRUCell(3, 8), nn.Linear(8, 2)

    def forward(self, x):
        h, ys = cg.zeros(x.shape[1], 8), []
        for row in x:
            h = self.cell(row, h)
            ys.append(self.head(h))
        return cg.stack(ys)


class Elman(nn.Module):
    def __init__(self):
        self.W_xh, self.W_hh = nn.Parameter(cg.randn(3, 8)), nn.Parameter(cg.randn(8, 8))
        self.b, self.head = nn.Parameter(cg.zeros(8)), nn.Linear(8, 2)

    def forward(self, x):
        h = cg.zeros(x.shape[1], 8)
        for row in x:
            h = cg.tanh(row @ self.W_xh + h @ self.W_hh + self.b)
        return self.head(h)


class Gated(nn.Module):
    """An LSTM, written out."""

    def __init__(self):
        self.gates = [nn.Linear(11, 8) for _ in range(4)]

    def forward(self, x):
        h, c = cg.zeros(1, 8), cg.zeros(1, 8)
        for row in x:
            both = cg.cat([row, h], 1)
            i, f, g, o = (gate(both) for gate in self.gates)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
        return h


class Seq2Seq(nn.Module):
    def __init__(self):
        self.source, self.target = nn.Embedding(20, 8), nn.Embedding(30, 8)
        self.encoder, self.decoder, self.head = nn.GRU(8, 16), nn.GRU(8, 16), nn.Linear(16, 30)

    def forward(self, src, tgt):
        _, h = self.encoder(self.source(src))
        return self.head(self.decoder(self.target(tgt), h)[0])


def lenet():
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.Sigmoid(), nn.AvgPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.Sigmoid(), nn.AvgPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.Sigmoid(), nn.Linear(120, 84), nn.Sigmoid(), nn.Linear(84, 10)),
    )


def resnet():
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), Residual(8, 8), Residual(8, 8)),
        *(Residual(8, 16, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 10)),
    )


def encoder():
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 4, 64, batch_first=True), 2)


def tokens(*shape):
    return cg.zeros(*shape).long()


MODELS = {
    "lenet": lambda: (lenet(), cg.zeros(1, 1, 28, 28)),
    "functional": lambda: (Functional(), cg.zeros(1, 1, 28, 28)),
    "resnet": lambda: (resnet(), cg.zeros(1, 3, 8, 8)),
    "residual": lambda: (Residual(4, 8, 2), cg.zeros(1, 4, 8, 8)),
    "autoencoder": lambda: (Autoencoder(), None),
    "variational": lambda: (Variational(), cg.zeros(4, 20)),
    "unet": lambda: (UNet(), cg.zeros(1, 1, 16, 16)),
    "inception": lambda: (Inception(), cg.zeros(1, 3, 8, 8)),
    "siamese": lambda: (Siamese(), (cg.zeros(4, 6), cg.zeros(4, 6))),
    "encoder": lambda: (encoder(), cg.zeros(1, 10, 16)),
    "gpt": lambda: (GPT(), tokens(1, 8)),
    "attention": lambda: (SelfAttention(), cg.zeros(1, 8, 16)),
    "transformer": lambda: (
        nn.Transformer(16, 2, 2, 2, 32, 0),
        (cg.zeros(7, 1, 16), cg.zeros(5, 1, 16)),
    ),
    "rnn": lambda: (nn.RNN(3, 8), cg.zeros(4, 1, 3)),
    "bidirectional": lambda: (nn.GRU(3, 8, bidirectional=True), cg.zeros(4, 1, 3)),
    "tagger": lambda: (Tagger(), tokens(1, 20)),
    "cell loop": lambda: (CellLoop(), cg.zeros(4, 1, 3)),
    "elman": lambda: (Elman(), cg.zeros(9, 1, 3)),
    "gated": lambda: (Gated(), cg.zeros(4, 1, 3)),
    "seq2seq": lambda: (Seq2Seq(), (tokens(5, 1), tokens(5, 1))),
}
