"""Programs as PyTorch modules. Nothing else in plp imports PyTorch.

>>> import plp, plp.torch, torch
>>> wet = plp.torch.Layer(plp.compile(plp.parse("0.3::rain. 0.5::hose. wet :- rain ; hose."), "wet"))
>>> chances = torch.tensor([[0.5, 0.25]], requires_grad=True)
>>> wet(chances).sum().backward()
>>> chances.grad
tensor([[0.7500, 0.5000]])
"""

from plp.runtime.packages import install_command

try:
    import torch  # noqa: F401
except ImportError as error:
    raise ImportError(f"plp.torch needs PyTorch\nInstall it with: {install_command('torch')}") from error

from plp.torch.layer import Layer, Outputs
from plp.torch.learned import Label
from plp.torch.model import Model, Solutions

__all__ = ["Label", "Layer", "Model", "Outputs", "Solutions"]
