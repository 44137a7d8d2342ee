"""The device, its number format, and data held on it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gait.processes import cpu_has, cpu_name

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype

    @property
    def title(self) -> str:
        """Such as `Tesla T4 in fp16`."""
        name = cpu_name() if self.device.type == "cpu" else torch.cuda.get_device_name(self.device)
        return f"{name} in {next(key for key in DTYPES if DTYPES[key] == self.dtype)}"

    def autocast(self) -> torch.autocast:
        # Cached casts would outlive a CUDA graph's capture, and no weight is used twice anyway.
        mixed = self.dtype != torch.float32
        return torch.autocast(
            self.device.type, self.dtype if mixed else None, enabled=mixed, cache_enabled=False
        )

    def place(self, network: nn.Module) -> None:
        """Move a network to the device, with its convolutions channels-last."""
        network.to(self.device)
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and getattr(layer, "allows_channels_last", True):
                layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def send(self, array: np.ndarray) -> Tensor:
        """Copy to the device without waiting for the work queued there."""
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        if self.device.type == "cpu":
            return tensor
        return tensor.pin_memory().to(self.device, non_blocking=True)


def choose_compute(precision: str = "auto") -> Compute:
    """The first visible GPU or the CPU, in the quickest format that it has natively."""
    if torch.cuda.is_available():
        device = torch.device("cuda")
        torch.backends.cudnn.allow_tf32 = False
        native = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    else:
        device = torch.device("cpu")
        native = "bf16" if cpu_has("avx512_bf16") else "fp32"
    return Compute(device, DTYPES[native if precision == "auto" else precision])


class DeviceArray:
    """Rows of an array, kept on the device if they take under half of its free memory."""

    def __init__(self, rows: np.ndarray, compute: Compute) -> None:
        fits = compute.device.type == "cuda" and rows.nbytes < torch.cuda.mem_get_info()[0] / 2
        self._compute = compute
        self._rows: Tensor | np.ndarray = (
            torch.from_numpy(rows).to(compute.device) if fits else rows
        )

    def __getitem__(self, indices: np.ndarray) -> Tensor:
        if isinstance(self._rows, Tensor):
            return self._rows[self._compute.send(indices)]
        return self._compute.send(self._rows[indices])
