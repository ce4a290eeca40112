"""Learn to read digits from nothing but the sums of pairs. Needs PyTorch and scikit-learn.

The images are scikit-learn's bundled 8 by 8 digits, from the UCI repository (Alpaydin and Kaynak, 1998).
The task is that of DeepProbLog (Manhaeve and others, 2018).
"""

from pathlib import Path

import torch
from sklearn.datasets import load_digits
from torch import nn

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

    network = nn.Sequential(
        nn.Linear(64, 128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, 10), nn.Softmax(dim=1)
    )
    model = plp.torch.Model(plp.load(Path(__file__).with_name("digit_sums.plp")), {"reader": network})
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)

    for _ in range(epochs):
        for batch in torch.randperm(len(pairs)).split(BATCH):
            left, right = pairs[batch].unbind(dim=1)
            loss = -model("sum(L,R,S)", L=left, R=right, S=sums[batch], log=True).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    read = network.eval()(images[TRAINING_IMAGES:]).argmax(dim=1)
    return (read == labels[TRAINING_IMAGES:]).float().mean().item()


if __name__ == "__main__":
    print(f"accuracy on held-out digits: {train():.1%}")
