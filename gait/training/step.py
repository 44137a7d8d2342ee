"""One optimiser step in mixed precision, replayed as a CUDA graph on a GPU."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from gait.errors import GaitError, some
from gait.progress import log
from gait.training.device import Compute
from gait.training.optimisers import Optimiser

Batch = tuple[Tensor, ...]
Loss = Callable[..., dict[str, Tensor]]

WARM_UP_STEPS = 3


@cache
def _side_stream() -> torch.cuda.Stream:
    """One for the process, since each stream keeps a cuBLAS workspace for good."""
    return torch.cuda.Stream()


@contextmanager
def _searching_for_kernels() -> Iterator[None]:
    """Without it cuDNN picks a gradient kernel that makes bf16 slower than fp32.

    Only training has it: the search is repeated for each batch size, and inference has several.
    """
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before


class TrainingStep:
    """Calling it trains `network` on one batch, and returns the losses in the order of `names`."""

    def __init__(
        self, network: nn.Module, loss: Loss, optimiser: Optimiser, compute: Compute
    ) -> None:
        self._network, self._loss, self._compute = network, loss, compute
        self.names: list[str] = []
        on_gpu = compute.device.type == "cuda"
        # A tensor, so that a captured graph sees the rate change.
        self._rate = torch.zeros((), device=compute.device)
        self._optimiser = optimiser.build(network, self._rate)
        self._scaler = torch.amp.GradScaler(
            compute.device.type, init_scale=2.0**12, enabled=compute.dtype == torch.float16
        )
        self.is_captured = False
        self._run: Callable[[Batch], Tensor] | None = None if on_gpu else self._eager

    def __call__(self, batch: Batch, rate: float) -> Tensor:
        self._rate.fill_(rate)
        if self._run is None:
            self._run = self._graph_or_eager(batch)
        return self._run(batch)

    def state(self) -> dict[str, Any]:
        return {
            "network": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """From any device and precision: how the optimiser runs is this one's affair."""
        self._network.load_state_dict(state["network"])
        groups = self._optimiser.state_dict()["param_groups"]
        self._optimiser.load_state_dict(state["optimiser"] | {"param_groups": groups})
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
        for group in self._optimiser.param_groups:
            group["lr"] = self._rate

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Undo the block's steps in place, so that the addresses a graph recorded stay valid."""

        def tensors() -> list[Tensor]:
            moments = [
                value for state in self._optimiser.state.values() for value in state.values()
            ]
            return [*self._network.parameters(), *self._network.buffers(), *moments]

        before = {tensor: tensor.detach().clone() for tensor in tensors()}
        scaler = self._scaler.state_dict()
        try:
            yield
        finally:
            with torch.no_grad():
                for tensor in tensors():
                    # Moments that the block created start from zero, as Adam's do.
                    tensor.copy_(before[tensor]) if tensor in before else tensor.zero_()
            self._scaler.load_state_dict(scaler)

    @_searching_for_kernels()
    def _eager(self, batch: Batch) -> Tensor:
        self._optimiser.zero_grad(set_to_none=True)
        with self._compute.autocast():
            named = self._loss(*batch)
        self.names = self.names or [*named]
        if named.keys() != {*self.names}:
            raise GaitError(
                f"Every batch needs the same losses, but {some(self.names)} became {some(named)}."
            )
        losses = torch.stack([named[name].float().reshape(()) for name in self.names])
        self._scaler.scale(losses.sum()).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        return losses.detach()

    def _graph_or_eager(self, batch: Batch) -> Callable[[Batch], Tensor]:
        try:
            with self.rehearsal(), warnings.catch_warnings():
                # Adam takes the warm-up for a run without a graph.
                warnings.filterwarnings("ignore", ".*capturable=True")
                warnings.filterwarnings("ignore", "Synchronization debug mode is a prototype")
                replay = self._capture(batch)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            log.info(f"Training without a CUDA graph, which cannot hold this network: {error}")
            return self._eager
        self.is_captured = True
        return replay

    def _capture(self, batch: Batch) -> Callable[[Batch], Tensor]:
        static = tuple(tensor.clone() for tensor in batch)
        main, side = torch.cuda.current_stream(), _side_stream()
        side.wait_stream(main)
        try:
            with torch.cuda.stream(side):
                for _ in range(WARM_UP_STEPS):
                    self._eager(static)
                # A failed capture can spoil the random generator, so what would fail it, a wait
                # for the GPU, is made to raise in an ordinary step first.
                torch.cuda.set_sync_debug_mode("error")
                self._eager(static)
        finally:
            torch.cuda.set_sync_debug_mode("default")
            main.wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        self._optimiser.zero_grad(set_to_none=True)
        try:
            with torch.cuda.graph(graph, stream=side):
                loss = self._eager(static)
        finally:
            torch.cuda.set_stream(main)  # a capture that fails leaves its own stream current

        def replay(batch: Batch) -> Tensor:
            for target, tensor in zip(static, batch, strict=True):
                target.copy_(tensor)
            graph.replay()
            return loss.clone()

        return replay
