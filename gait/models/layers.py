"""PyTorch's layers, with a quicker route for the cases in which its CPU kernels are slow."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def channels_last_gradient(maps: Tensor) -> Tensor:
    """`maps`, whose gradient will be laid out channels-last: a mixed layout slows every layer."""
    if maps.requires_grad and not torch.compiler.is_exporting():
        maps.register_hook(lambda each: each.contiguous(memory_format=torch.channels_last))
    return maps


class Linear(nn.Linear):
    """For fp32 inference it calls oneDNN, which is nearly twice as fast as MKL on AMD cores."""

    def forward(self, x: Tensor) -> Tensor:
        plain = torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or not x.is_cpu
        if plain or torch.compiler.is_exporting() or not torch.backends.mkldnn.is_available():
            return super().forward(x)
        return F.linear(x.to_mkldnn(), self.weight, self.bias).to_dense()


class Dropout(nn.Dropout):
    """Its mask on the CPU takes 16 random bits a value; the built-in draws a double for each."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu and self.p > 0 and x.numel() % 4 == 0):
            return super().forward(x)
        bits = torch.empty(x.numel() // 4, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.view(torch.int16).view(x.shape) >= round((self.p - 0.5) * 65535)
        return x * keep.view(torch.uint8).to(x.dtype).div_(1 - self.p)
