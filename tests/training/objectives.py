"""The objectives as the papers state them, differentiated by autograd."""

import torch
from torch.nn.functional import logsigmoid


def predictive_step(weights, inputs, examples, rate):
    """The weights after one step on all the examples at once, and the summed loss.

    An example is (words, loss): the mean of all those words' input rows goes into `loss(hidden, weights)`.
    As in word2vec and fastText, each of the rows gets the error undivided.
    """
    start = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
    total = 0
    for words, loss in examples:
        rows = start[[row for word in words for row in inputs[word]]]
        hidden = rows.mean(0).detach() + (rows - rows.detach()).sum(0)
        total = total + loss(hidden, start)
    total.backward()
    return (start - rate * start.grad).detach().numpy(), total.item()


def logistic_loss(signed_rows):
    """Σ -|weight| · log σ(sign · h·o), over (row, signed weight)."""
    return lambda hidden, weights: (
        -sum(abs(sign) * logsigmoid((1 if sign > 0 else -1) * hidden @ weights[row]) for row, sign in signed_rows)
    )


def softmax_loss(first_output, target):
    return lambda hidden, weights: -torch.log_softmax(weights[first_output:] @ hidden, 0)[target]


def glove_gradients(word, context, biases, log_count, importance, decay):
    """The cost ½·f(X)·(w·c + b + b̃ - log X)², and its gradients with weight decay, for w, c and the two biases."""
    w, c, b = (torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in (word, context, biases))
    cost = 0.5 * importance * (w @ c + b.sum() - log_count) ** 2
    (cost + 0.5 * importance * decay * (w @ w + c @ c)).backward()
    return cost.item(), w.grad.numpy(), c.grad.numpy(), b.grad.numpy()
