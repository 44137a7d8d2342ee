"""A user's own encoder, named as `my_file.py:MyNet`."""

import copy
import importlib.util
import math
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gait.errors import GaitError
from gait.files import digest
from gait.models.embedder import split_output

CONTRACT = (
    "An encoder is a torch.nn.Module that is built as MyNet(height, width, **arguments). It takes "
    "GEIs [batch, 1, height, width] of floats in 0..1 or, with encoder_training.inputs set to "
    "frames, [batch, frames, 1, height, width] with any number of frames. It returns [batch, size] "
    "or [batch, parts, size], alone or with a dict of named losses."
)
OUR_CURVES = ("batch", "learning_rate", "triplet", "softmax", "validation")


def _broken(name: str, problem: str) -> GaitError:
    return GaitError(f"The encoder {name} {problem}\n{CONTRACT}")


def _shape(batch: int, height: int, width: int, frames: int) -> list[int]:
    return [batch, *[frames] * bool(frames), 1, height, width]


def build_user_encoder(
    name: str, height: int, width: int, frames: int = 0, own: Mapping[str, Any] | None = None
) -> nn.Module:
    """`frames` is the number that it trains on, or 0 for GEIs; `own` has the user's arguments."""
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
        network = getattr(module, class_name)(height, width, **copy.deepcopy(own or {}))
    except Exception as error:
        hint = ""
        if "multiple values" in str(error):
            hint = " Its first two parameters get the picture's size: give them other names."
        raise _broken(name, f"cannot be imported and built: {error!r}.{hint}") from error
    finally:
        sys.dont_write_bytecode = writes_bytecode
    if not isinstance(network, nn.Module):
        raise _broken(name, "is not a torch.nn.Module.")
    if not _survives_channels_last(network, _shape(2, height, width, frames)):
        for layer in network.modules():
            vars(layer)["allows_channels_last"] = False
    return network


def _survives_channels_last(network: nn.Module, shape: list[int]) -> bool:
    """The common `maps.view(len(maps), -1)` does not, and such a network must still train."""
    try:
        trial = copy.deepcopy(network).eval()
        for layer in trial.modules():
            if isinstance(layer, nn.Conv2d):
                # On AVX2, oneDNN hangs or gives wrong gradients for such a layer.
                if layer.kernel_size == (1, 1) and max(layer.stride) > 1 and layer.in_channels < 8:
                    return False
                layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        with torch.no_grad():
            trial(torch.zeros(shape))
    except Exception:  # any other fault is for the contract's check to report
        return False
    return True


@torch.no_grad()
def response(network: nn.Module, height: int, width: int, frames: int = 0, **_: Any) -> list[float]:
    """A few numbers that change when what the network computes does."""
    rng = np.random.RandomState(0)  # NumPy promises that this stream never changes
    images = torch.from_numpy(rng.rand(*_shape(2, height, width, frames))).float()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        output, _losses = split_output(copy.deepcopy(network).cpu().eval()(images))
    values = output.flatten().double().numpy()
    return [float(rng.randn(len(values)) @ values) for _ in range(8)]


def require_response(name: str, model: Path, found: list[float], recorded: list[float]) -> None:
    if not math.dist(found, recorded) <= 1e-3 * math.hypot(*recorded):
        raise GaitError(
            f"The code of {name} has changed since {model} was trained: with the same weights it "
            "gives other embeddings. Name the code as it was, or train again."
        )


def check_contract(name: str, height: int, width: int, frames: int = 0, **own: Any) -> None:
    """Try it as in training and as in testing, where the batch and the walk have other lengths."""
    network, shapes = build_user_encoder(name, height, width, frames, **own), set()
    for is_training, batch, length in ((True, 2, frames), (False, 1 if frames else 3, frames + 7)):
        shape = _shape(batch, height, width, frames and length)
        try:
            output = network.train(is_training)(torch.rand(shape))
        except Exception as error:
            raise _broken(name, f"fails on {shape}: {error!r}") from error
        is_pair = isinstance(output, tuple) and len(output) == 2 and isinstance(output[1], Mapping)
        embeddings, losses = output if is_pair else (output, {})
        if not isinstance(embeddings, Tensor):
            raise _broken(name, f"returns a {type(embeddings).__name__}, not a tensor.")
        shapes.add(embeddings.shape[1:])
        if embeddings.ndim not in (2, 3) or len(embeddings) != batch or len(shapes) > 1:
            raise _broken(name, f"returns the shape {list(embeddings.shape)} for {shape}.")
        if is_training and not embeddings.requires_grad:
            raise _broken(name, "returns nothing that depends on a trainable weight.")
        for loss, value in losses.items() if is_training else ():
            if loss in OUR_CURVES or not re.fullmatch(r"\w[\w./ -]*", str(loss)):
                raise _broken(name, f"returns a loss named {loss}: choose another name.")
            if not (isinstance(value, Tensor) and value.numel() == 1 and value.requires_grad):
                raise _broken(name, f"has a loss, {loss}, that is not one number with a gradient.")
