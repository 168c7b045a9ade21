"""Backpropagate through a softmax by hand, and compare with autograd."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
n = 8
Y = torch.randint(0, 5, (n,))
logits = torch.randn(n, 5, requires_grad=True)
maxes = logits.max(1, keepdim=True).values
counts = (logits - maxes).exp()
probs = counts * counts.sum(1, keepdims=True) ** -1
logprobs = probs.log()
loss = -logprobs[range(n), Y].mean()
for t in [logprobs, probs, counts, maxes]:
    t.retain_grad()
loss.backward()


def compare(s, dt, t):
    print(f"{s:15s} | {torch.all(dt == t.grad).item()!s:5s} | {(dt - t.grad).abs().max().item()}")
    assert torch.allclose(dt, t.grad, atol=1e-6)


d = torch.zeros_like(logprobs)
d[range(n), Y] = -1.0 / n
compare("logprobs", d, logprobs)
compare("probs", d / probs, probs)
print(F.one_hot(logits.max(1).indices, num_classes=logits.shape[1]).shape)
d = F.softmax(logits, 1)
d[range(n), Y] -= 1
d /= n
compare("logits", d, logits)
