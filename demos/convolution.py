"""From one window to a network that reads digits.

The network is a small relative of LeNet (LeCun, Bottou, Bengio and Haffner, 1998), and the edge
filters are Sobel and Feldman's. The digits are drawn in fonts that come with matplotlib.
"""

import chalkgrad as cg
from chalkgrad import nn, plot
from chalkgrad.nn import functional as F

cg.manual_seed(0)

# %% conv-window: One small kernel visits every window
# Multiply the window by the kernel, entry by entry, and add up. This kernel subtracts the left
# column from the right one, so it finds where dark (0) turns to bright (1).
X = cg.tensor([[0.0, 0, 0, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 0, 0]])
K = cg.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
Y = F.conv2d(X, K)
cg.Stepper(Y, by="entry")

# %% conv-edges: A kernel is a feature detector
# On a whole image, the same nine numbers mark every upright edge, wherever it is. Their transpose
# marks the level edges. Each result is called a feature map.
five = cg.datasets.glyph(5)
edges = {"$X * K$": F.conv2d(five, K), r"$X * K^\top$": F.conv2d(five, K.T)}
edge_plots = [plot.images(edge, title=name) for name, edge in edges.items()]
plot.panels(plot.images(five, title="$X$"), *edge_plots)

# %% conv-padding: Padding keeps the size
# A 3×3 kernel loses a row or column on every side. With a border of zeros, its centre can visit
# every pixel.
padded = F.conv2d(X, K, padding=1)
print(f"An input of shape {X.shape} gives {Y.shape} without padding, and {padded.shape} with it.")
cg.Stepper(padded, by="entry").draw(19)

# %% conv-stride: A stride skips windows
# With a stride of 2, the window moves two pixels at a time, and each side is about halved.
strided = F.conv2d(X, K, padding=1, stride=2)
cg.Stepper(strided, by="entry")

# %% conv-pooling: Pooling keeps the strongest response
# Max pooling has no weights. It keeps how strongly a feature was found in each window, and forgets
# just where.
A = cg.tensor([[1.0, 3, 0, 0], [2, 8, 1, 0], [0, 1, 2, 4], [5, 0, 6, 3]])
P = F.max_pool2d(A, 2)
cg.Stepper(P, by="entry")

# %% conv-digits: Digits to learn from
# These are printed digits, not handwriting: each is turned and moved at random, shrunk to 16×16
# and given noise. The test digits are in a font that training never sees.
test_font = "DejaVuSansMono"
X_train, y_train = cg.datasets.digits(1500, seed=0)
X_test, y_test = cg.datasets.digits(300, fonts=test_font, seed=1)
X_train, X_test = X_train.float(), X_test.float()
training, test = (X_train, y_train), (X_test, y_test)
plot.panels(
    plot.images(X_train[:20], columns=10, title="training", colorbar=False),
    plot.images(X_test[:20], columns=10, title="test", colorbar=False),
    columns=1,
)

# %% conv-network: Let the network choose its kernels
# Two rounds of convolution, ReLU and pooling make the features, and one linear layer scores the
# ten digits. The kernels are weights like any others.
first = [nn.Conv2d(1, 8, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)]
second = [nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(4)]
cnn = nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(64, 10)).float()
cg.draw(cnn, x=X_train[:1])

# %% conv-training: Fewer weights, and better on new digits
# A dense network has to learn each stroke again in every place. A kernel learns it once for the
# whole image.
dense = nn.Sequential(nn.Flatten(), nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 10)).float()
curves, accuracy = {}, {}
for name, model in {"CNN": cnn, "dense network": dense}.items():
    history = cg.fit(model, *training, F.cross_entropy, epochs=12, batch_size=50, validation=test)
    losses = {"training": history.loss, "test": history.val_loss}
    size = sum(p.numel() for p in model.parameters())
    curves[name] = plot.losses(losses, title=f"{name}, {size:,} parameters")
    accuracy[name] = (model(X_test).argmax(1) == y_test).mean().item()
print("Test digits read correctly:", ", ".join(f"{name} {a:.0%}" for name, a in accuracy.items()))
plot.panels(*curves.values(), share=True)

# %% conv-filters: The kernels that it learned
# Nobody designed the first layer's kernels, yet several look for an edge or a stroke at some
# angle. Under each is its feature map for one test digit, after the ReLU.
maps = cnn[:2](X_test[:1])
plot.panels(
    plot.images(cnn[0], columns=8, title="kernels"),
    plot.images(maps, columns=8, title=f"feature maps of the digit {y_test[0]}"),
    columns=1,
)

# %% conv-mistakes: Its mistakes show what the training set lacked
# The test font puts a dot inside its zero, and no training font does. Beside the counts are the
# six test digits with the largest loss.
scores = cnn(X_test)
read = scores.argmax(1)
confusion = F.one_hot(y_test, 10).T @ F.one_hot(read, 10)
worst = F.cross_entropy(scores, y_test, reduction="none").topk(6).indices
titles = [f"{y_test[i]} read as {read[i]}" for i in worst]
wrong = y_test[read != y_test]
print(f"Of its {len(wrong)} mistakes, {(wrong == 0).sum()} are zeros.")
plot.panels(
    plot.matrix(confusion, range(10), range(10), xlabel="read as", ylabel="true digit"),
    plot.images(X_test[worst], titles=titles, colorbar=False),
)
