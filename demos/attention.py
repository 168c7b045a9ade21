"""From one attention head to a transformer that writes.

Scaled dot-product attention and the transformer are from Vaswani et al., "Attention Is All You
Need" (2017). The block normalises first, as GPT-2's does. The stories are made here.
"""

from itertools import product
from math import inf, log, sqrt
from typing import Any

import numpy as np

import chalkgrad as cg
from chalkgrad import Tensor, nn, plot
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% attention-qkv: Each word makes a query, a key and a value
# A word is a row of X. Three weight matrices turn it into what it looks for, what it is found by,
# and what it hands over. For now, X and the weights are random whole numbers.
words, d = ["Ann", "gave", "Bob", "a", "pear"], 4
X = cg.randint(-1, 2, (len(words), d)).double()
W_Q, W_K, W_V = cg.randint(-1, 2, (3, d, d)).double()
Q, K, V = X @ W_Q, X @ W_K, X @ W_V
made = {"$Q = XW_Q$": Q, "$K = XW_K$": K, "$V = XW_V$": V}
plot.panels([plot.matrix(M, words, title=title) for title, M in made.items()])

# %% attention-scores: Every query meets every key
# A score is the dot product of one word's query with another's key. It is large where they point
# the same way. The outlined score is for Bob's query and Ann's key.
scores = Q @ K.T
plot.panels(
    plot.matrix(Q, words, highlight="Bob", title="$Q$"),
    plot.matrix(K, words, highlight="Ann", title="$K$"),
    plot.matrix(scores, words, words, highlight=("Bob", "Ann"), title=r"$QK^\top$"),
)

# %% attention-scaling: Why the scores are divided by √d
# The spread of the scores grows as √d, for queries and keys of length d. Try d = 256: unscaled,
# softmax gives most of a row to one key, and a saturated softmax passes back little gradient.
wide = cg.randn(6, 256) @ cg.randn(256, 6)
sharp, soft = cg.softmax(wide, -1), cg.softmax(wide / sqrt(256), -1)
pair = {r"softmax$(QK^\top)$": sharp, r"softmax$(QK^\top / \sqrt{d})$": soft}
plot.panels([plot.matrix(M, title=title, limits=(0, 1), decimals=2) for title, M in pair.items()])

# %% attention-mask: Hide the future, and turn scores into weights
# A model that predicts the next word must not see it, so later words score −∞. Softmax turns that
# into a weight of 0, and makes each row add up to 1.
masked = cg.where(np.tri(len(words), dtype=bool), scores / sqrt(d), -inf)
A = cg.softmax(masked, -1)
plot.panels(
    plot.matrix(masked, words, words, highlight="Bob", title="scaled and masked", decimals=1),
    "→",
    plot.matrix(A, words, words, highlight="Bob", title="weights $A$", decimals=2),
)

# %% attention-output: The output is a weighted average of the values
# Bob's row of A says how much to take of each row of V. Ann sees only herself, so she gets her own
# value. That is all there is to one head.
Y = A @ V
layer = nn.MultiheadAttention(d, num_heads=1, bias=False)
stacked = cg.cat([W_Q.T, W_K.T, W_V.T])
layer.load_state_dict({"in_proj_weight": stacked, "out_proj.weight": cg.eye(d)})
built_in, _ = layer(X, X, X, is_causal=True)
error = (built_in - Y).abs().max()
print(f"With our weights, nn.MultiheadAttention differs from AV by {error:.1g}.")
plot.panels(
    plot.matrix(A, words, words, highlight="Bob", title="$A$", decimals=2),
    plot.matrix(V, words, title="$V$"),
    plot.matrix(Y, words, highlight="Bob", title="$AV$", decimals=1),
)


# %% attention-block: A transformer block
# Four heads, side by side, move information between words. Then a small network works on each
# word by itself. Both add their result to what came in, which gives the gradient a short way back.
class Block(nn.Module):
    def __init__(self, d: int) -> None:
        self.norm1, self.norm2 = nn.LayerNorm(d), nn.LayerNorm(d)
        self.attention = nn.MultiheadAttention(d, num_heads=4, batch_first=True)
        self.mlp = nn.Sequential(nn.Linear(d, 2 * d), nn.ReLU(), nn.Linear(2 * d, d))

    def attend(self, x: Tensor) -> Any:
        """The attention's output, and each head's weights."""
        x = self.norm1(x)
        return self.attention(x, x, x, is_causal=True, average_attn_weights=False)

    def forward(self, x: Tensor) -> Any:
        x = x + self.attend(x)[0]
        return x + self.mlp(self.norm2(x))


cg.draw(Block(32), x=cg.zeros(5, 32))

# %% attention-stories: A tiny language
# Every story has the same plan, so its second half follows from its first. To get it right, a
# model has to look back, to a different place for each word. We train on half of the stories.
givers = ["Ann", "Cy", "Di", "Ed", "Flo", "Gus", "Max", "Ned"]
takers = ["Bob", "Hal", "Ivy", "Jo", "Kim", "Lee", "Pam", "Sue"]
gifts = ["pear", "book", "kite", "drum", "hat", "rose", "cake", "pen"]
stories = [
    f"Today {giver} gave {taker} a {gift} so {taker} thanked {giver} for the {gift}"
    for giver, taker, gift in product(givers, takers, gifts)
]
seen = [stories[i] for i in cg.randperm(len(stories))[: len(stories) // 2]]
vocabulary = sorted({word for story in stories for word in story.split()})
tokens = cg.tensor([[vocabulary.index(word) for word in story.split()] for story in seen])
print(f"There are {len(stories)} stories, such as “{seen[0]}”.")
plot.table([[story] for story in seen[:6]])


# %% attention-model: A transformer scores the next word
# Attention ignores the order of the words that it sees, so we add a learned vector for each place
# to the one for its word. After the block, a linear layer scores every possible next word.
class Transformer(nn.Module):
    def __init__(self, words: int, places: int, d: int) -> None:
        self.word, self.place = nn.Embedding(words, d), nn.Embedding(places, d)
        self.block, self.head = Block(d), nn.Linear(d, words)

    def embed(self, tokens: Tensor) -> Any:
        return self.word(tokens) + self.place(cg.arange(tokens.shape[-1]))

    def forward(self, tokens: Tensor) -> Any:
        return self.head(self.block(self.embed(tokens)))


inputs, targets = tokens[:, :-1], tokens[:, 1:]
length = inputs.shape[1]
model = Transformer(len(vocabulary), length, 32).float()
cg.draw(model, x=inputs[0], depth=1)


# %% attention-training: Train it to predict each next word
# The mask lets one pass make a prediction at every place. Even a model that knows the plan has some
# loss, since the first mention of a name or a gift is a free choice.
def next_word_loss(scores: Tensor, targets: Tensor) -> Any:
    return F.cross_entropy(scores.flatten(0, 1), targets.flatten())


history = cg.fit(model, inputs, targets, next_word_loss, epochs=30, batch_size=32, lr=0.005)
ideal = log(len(stories)) / length  # the loss if every story is equally likely
losses = {"training": history.loss, "knowing the plan exactly": [ideal] * len(history.loss)}
plot.losses(losses, ylabel="loss per word")

# %% attention-writing: It writes one word at a time
# Start from “Today”, draw the next word from the model's softmax, and feed it back in. A new story
# follows the plan and was not in training, so it can't have been learned by heart.
text = tokens[:100, :1]
for _ in range(length):
    text = cg.cat([text, cg.multinomial(cg.softmax(model(text)[:, -1], -1), 1)], 1)
written = [" ".join(vocabulary[i] for i in row) for row in text.tolist()]
verdicts = ["seen" if s in seen else "new" if s in stories else "wrong" for s in written]
counts = {verdict: verdicts.count(verdict) for verdict in ("new", "seen", "wrong")}
print(f"Of {len(written)} stories:", ", ".join(f"{n} {verdict}" for verdict, n in counts.items()))
if counts["new"]:
    print("The first new one:", written[verdicts.index("new")])
plot.table(list(zip(written, verdicts, strict=True))[:6])

# %% attention-learned: Where it learned to look
# Three times in this story, the next word is one that came before. Each time, at least one head
# looks back at that word, which is outlined. Training never said where to look.
story = seen[0].split()
_, weights = model.block.attend(model.embed(inputs[0]))
heads, frames = [f"head {h + 1}" for h in range(len(weights))], []
for t, word in enumerate(story):
    if word in story[:t]:
        title = f"To predict “{word}” after “{story[t - 1]}”"
        looks, answer = weights[:, t - 1, :t], np.s_[:, story.index(word)]
        frames.append(
            plot.matrix(looks, heads, story[:t], highlight=answer, title=title, decimals=2)
        )
cg.animate(frames)
