"""One optimiser step in mixed precision, replayed as a CUDA graph on a GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from gait.progress import log
from gait.training.device import Compute

Batch = tuple[Tensor, ...]

WARM_UP_STEPS = 3


class TrainingStep:
    """Owns the optimiser; calling it trains `network` on one batch and returns the loss."""

    def __init__(
        self, network: nn.Module, loss: Callable[..., Tensor], weight_decay: float, compute: Compute
    ) -> None:
        self._network, self._loss, self._compute = network, loss, compute
        on_gpu = compute.device.type == "cuda"
        # A tensor, so that a captured graph sees the rate change.
        self._rate = torch.zeros((), device=compute.device)
        self._optimiser = torch.optim.AdamW(
            network.parameters(),
            self._rate,
            weight_decay=weight_decay,
            fused=True,
            capturable=on_gpu,
        )
        self._scaler = torch.amp.GradScaler(
            compute.device.type, init_scale=2.0**12, enabled=compute.dtype == torch.float16
        )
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
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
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

    def _eager(self, batch: Batch) -> Tensor:
        self._optimiser.zero_grad(set_to_none=True)
        with self._compute.autocast():
            loss = self._loss(*batch)
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        return loss.detach()

    def _graph_or_eager(self, batch: Batch) -> Callable[[Batch], Tensor]:
        try:
            with self.rehearsal():
                return self._capture(batch)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            log.info(f"Training without a CUDA graph, which cannot hold this network: {error}")
            return self._eager

    def _capture(self, batch: Batch) -> Callable[[Batch], Tensor]:
        static = tuple(tensor.clone() for tensor in batch)
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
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
            torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        self._optimiser.zero_grad(set_to_none=True)
        with torch.cuda.graph(graph):
            loss = self._eager(static)

        def replay(batch: Batch) -> Tensor:
            for target, tensor in zip(static, batch, strict=True):
                target.copy_(tensor)
            graph.replay()
            return loss.clone()

        return replay
