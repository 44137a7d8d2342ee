"""The optimisers. All take their rate as a tensor and never wait, as a CUDA graph needs."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

MUON_RATE = 6
"""How many times the rate of the other weights."""
# Jordan et al.'s polynomial: five rounds bring every singular value to about 1.
_POLYNOMIAL, _ROUNDS = (3.4445, -4.7750, 2.0315), 5


def orthogonalised(matrix: Tensor) -> Tensor:
    """By the Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    (a, b, c), matrix = _POLYNOMIAL, matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon(torch.optim.AdamW):
    """Muon (Jordan et al., 2024) for `kernels`, and AdamW for the other weights.

    PyTorch's own takes no convolutions, and makes fp16 wait for its check for overflow.
    """

    def __init__(self, weights: list[nn.Parameter], kernels: list[Tensor], **options: Any) -> None:
        super().__init__(weights, **options)
        self._kernels = kernels

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        rate, momentum = MUON_RATE * group["lr"], group["betas"][0]
        # GradScaler sets these two, as it does for the fused optimisers.
        scale, overflowed = getattr(self, "grad_scale", None), getattr(self, "found_inf", None)
        for kernel in self._kernels:
            if (gradient := kernel.grad) is None:
                continue
            kernel.grad = None  # so that AdamW passes it over
            if scale is not None and overflowed is not None:
                gradient = torch.where(overflowed > 0, 0, gradient / scale)
            if not (state := self.state[kernel]):
                # Adam looks for `step` in every state that it loads.
                state.update(step=torch.zeros_like(rate), mean=torch.zeros_like(kernel))
            state["mean"].mul_(momentum).add_(gradient)
            ahead = gradient.add(state["mean"], alpha=momentum).flatten(1)
            change = orthogonalised(ahead) * max(1, len(ahead) / ahead.shape[1]) ** 0.5
            change = change.reshape(kernel.shape).add(kernel, alpha=group["weight_decay"])
            kernel.sub_(change * (rate if overflowed is None else rate * (overflowed == 0)))
        super().step()


def _inner_kernels(network: nn.Module) -> list[Tensor]:
    """Of the convolutions that mix channels, but for the first."""
    kinds = nn.Conv1d | nn.Conv2d | nn.Conv3d
    layers = [layer for layer in network.modules() if isinstance(layer, kinds)][1:]
    kernels = (layer.weight for layer in layers if layer.groups == 1)
    return [kernel for kernel in kernels if isinstance(kernel, nn.Parameter)]


@dataclass(frozen=True)
class Optimiser:
    """`momentum` is also Adam's first beta."""

    name: str = "adamw"
    weight_decay: float = 0.0
    momentum: float = 0.9

    def build(self, network: nn.Module, rate: Tensor) -> torch.optim.Optimizer:
        weights = list(network.parameters())
        options: dict[str, Any] = {"lr": rate, "weight_decay": self.weight_decay, "fused": True}
        if self.name == "sgd":
            sgd = torch.optim.SGD(weights, momentum=self.momentum, **options)
            # SGD would leave these unset, or filled with garbage, if fp16 skips the first step.
            for weight in weights if self.momentum else ():
                sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
            return sgd
        options |= {"betas": (self.momentum, 0.999), "capturable": rate.is_cuda}
        if self.name == "muon":
            return Muon(weights, _inner_kernels(network), **options)
        return (torch.optim.AdamW if self.name == "adamw" else torch.optim.Adam)(weights, **options)
