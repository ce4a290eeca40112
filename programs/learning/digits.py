"""Learn to read digits from nothing but the sums of pairs. Needs PyTorch and scikit-learn.

The images are scikit-learn's bundled 8 by 8 digits, from the UCI repository (Alpaydin and Kaynak, 1998).
The task is that of DeepProbLog (Manhaeve and others, 2018).
"""

from pathlib import Path

import torch
from sklearn.datasets import load_digits

import plp
import plp.torch

TRAINING_IMAGES = 1400  # of 1,797; the others are held out
BATCH = 50  # pairs


def train(epochs: int = 60, seed: int = 0) -> float:
    """The share of the held-out images that the network reads rightly."""
    torch.manual_seed(seed)
    pixels, labels = map(torch.tensor, load_digits(return_X_y=True))
    order = torch.randperm(len(labels))
    images, labels = pixels[order].float() / 16, labels[order]

    # A pair keeps its partner, or many sums would give away each image's own label.
    pairs = images[:TRAINING_IMAGES].reshape(-1, 2, 64)
    sums = labels[:TRAINING_IMAGES].reshape(-1, 2).sum(dim=1)

    compiled = plp.compile(plp.load(Path(__file__).with_name("digit_sums.plp")))
    add = plp.torch.Layer(compiled, [f"digit({side},{d})" for side in ("left", "right") for d in range(10)])
    column = torch.tensor([add.queries.index(f"sum({total})") for total in range(19)])
    network = torch.nn.Sequential(
        torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Dropout(0.2), torch.nn.Linear(128, 10)
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)

    for _ in range(epochs):
        for batch in torch.randperm(len(pairs)).split(BATCH):
            digits = network(pairs[batch]).double().softmax(dim=-1)
            loss = -add(digits.flatten(1)).gather(1, column[sums[batch], None]).log().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    read = network.eval()(images[TRAINING_IMAGES:]).argmax(dim=1)
    return (read == labels[TRAINING_IMAGES:]).float().mean().item()


if __name__ == "__main__":
    print(f"accuracy on held-out digits: {train():.1%}")
