"""A user's own encoder, named as `my_file.py:MyNet`."""

import copy
import importlib.util
import math
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gait.errors import GaitError
from gait.files import digest

CONTRACT = (
    "An encoder is a torch.nn.Module that is built as MyNet(height, width), takes GEIs "
    "[batch, 1, height, width] of floats in 0..1, and returns [batch, size] or "
    "[batch, parts, size]."
)


def _broken(name: str, problem: str) -> GaitError:
    return GaitError(f"The encoder {name} {problem}\n{CONTRACT}")


def build_user_encoder(name: str, height: int, width: int) -> nn.Module:
    file, _, class_name = name.rpartition(":")
    path = Path(file).expanduser().resolve()
    spec = importlib.util.spec_from_file_location(f"gait_encoder_{digest(str(path))}", path)
    if spec is None or spec.loader is None:
        raise _broken(name, "is not named as FILE.py:CLASS.")
    # As when Python runs a script, the file may import its neighbours.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Cached bytecode would hide an edit made within the same second.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        network = getattr(module, class_name)(height, width)
    except Exception as error:
        raise _broken(name, f"cannot be imported and built: {error!r}") from error
    finally:
        sys.dont_write_bytecode = writes_bytecode
    if not isinstance(network, nn.Module):
        raise _broken(name, "is not a torch.nn.Module.")
    if not _survives_channels_last(network, height, width):
        for layer in network.modules():
            vars(layer)["allows_channels_last"] = False
    return network


def _survives_channels_last(network: nn.Module, height: int, width: int) -> bool:
    """The common `maps.view(len(maps), -1)` does not, and such a network must still train."""
    try:
        trial = copy.deepcopy(network).eval()
        for layer in trial.modules():
            if isinstance(layer, nn.Conv2d):
                # On AVX2, oneDNN hangs or gives wrong gradients for such a layer.
                if layer.kernel_size == (1, 1) and max(layer.stride) > 1 and layer.in_channels < 8:
                    return False
                layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        trial(torch.zeros(2, 1, height, width))
    except Exception:  # any other fault is for the contract's check to report
        return False
    return True


@torch.no_grad()
def response(network: nn.Module, height: int, width: int) -> list[float]:
    """A few numbers that change when what the network computes does."""
    rng = np.random.RandomState(0)  # NumPy promises that this stream never changes
    geis = torch.from_numpy(rng.rand(2, 1, height, width)).float()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        output = copy.deepcopy(network).cpu().eval()(geis).flatten().double().numpy()
    return [float(rng.randn(len(output)) @ output) for _ in range(8)]


def require_response(name: str, model: Path, found: list[float], recorded: list[float]) -> None:
    if not math.dist(found, recorded) <= 1e-3 * math.hypot(*recorded):
        raise GaitError(
            f"The code of {name} has changed since {model} was trained: with the same weights it "
            "gives other embeddings. Name the code as it was, or train again."
        )


def check_contract(name: str, network: nn.Module, height: int, width: int) -> None:
    """Try two batch sizes, so that a batch axis is not there by coincidence."""
    shapes = set()
    for batch in (2, 3):
        try:
            output = network(torch.rand(batch, 1, height, width))
        except Exception as error:
            raise _broken(name, f"fails on [{batch}, 1, {height}, {width}]: {error!r}") from error
        if not isinstance(output, torch.Tensor):
            raise _broken(name, f"returns a {type(output).__name__}, not a tensor.")
        shapes.add(output.shape[1:])
        if output.ndim not in (2, 3) or len(output) != batch or len(shapes) > 1:
            raise _broken(name, f"returns the shape {list(output.shape)} for {batch} GEIs.")
        if not output.requires_grad:
            raise _broken(name, "returns nothing that depends on a trainable weight.")
