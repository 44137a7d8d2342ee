"""OpenGait's checkpoints of GaitBase and GaitPart, as our networks with the same weights."""

import pickle
import re
from pathlib import Path

import torch
from torch import Tensor, nn

from gait.errors import GaitError, some
from gait.models.card import Network
from gait.models.model_file import build

HEIGHT = 64
Weights = dict[str, Tensor]

# From their names of tensors to ours. What matches none is left as it is, and then refused.
_GAITBASE = (
    (r"conv1\.conv\.", "backbone.0."),
    (r"bn1\.", "backbone.1."),
    *(
        (rf"layer{stage}\.0\.{theirs}\.", f"backbone.{stage + 2}.{ours}.")
        for stage in range(1, 5)
        for theirs, ours in (
            *(("conv1", "path.0"), ("bn1", "path.1"), ("conv2", "path.3"), ("bn2", "path.4")),
            ("downsample", "shortcut"),
        )
    ),
    (r"FCs\.fc_bin", "part_weights"),
)
_GAITPART = (
    (r"feature\.(\d+)\.conv\.", r"backbone.\1."),
    (r"Head\.fc_bin", "part_weights"),
    *(
        (
            rf"TFA\.pooling_func\.{theirs}\.(\d+)\.{layer}\.conv\.weight",
            rf"motions.{at}.{ours}.weight#\1",
        )
        for at, theirs in enumerate(("conv1d3x1", "conv1d3x3"))
        for layer, ours in ((0, "squeeze"), (2, "expand"))
    ),
)
# For each architecture: its renaming, and the layers whose filters give its `channels`.
_KNOWN = {
    "gaitbase": (_GAITBASE, [f"backbone.{stage}.path.0.weight" for stage in range(3, 7)]),
    "gaitpart": (_GAITPART, [f"backbone.{layer}.weight" for layer in (0, 5, 10)]),
}
# Layers that only these architectures have.
_OTHERS = {
    "DeepGaitV2": r"layer0\.",
    "GaitSet": r"set_block1\.",
    "GaitGL": r"GLConvA0\.",
    "GLN": r"sil_stage_0\.",
    "SwinGait": r"transformer\.layers\.",
    "Baseline with a plain backbone": r"Backbone\.forward_block\.feature\.",
    "Baseline with another backbone than ResNet9": r"Backbone\.forward_block\.layer",
}


def _read_weights(path: Path) -> Weights:
    if not path.is_file():
        raise GaitError(f"{path} does not exist, or is not a file.")
    try:
        # This builds tensors and plain containers only, and runs nothing that the file names.
        loaded = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        asked = re.search(r"GLOBAL (\S+)", str(error))
        cause = f"it asks to run {asked[1]}" if asked else "it holds something other than tensors"
        raise GaitError(f"{path} is not a checkpoint of weights alone: {cause}.") from None
    except Exception as error:  # a damaged file can raise nearly anything
        raise GaitError(f"{path} is cut off, damaged or not a PyTorch checkpoint.") from error
    weights = loaded.get("model", loaded) if isinstance(loaded, dict) else None
    if not (weights and isinstance(weights, dict) and all(map(torch.is_tensor, weights.values()))):
        raise GaitError(f"{path} is not an OpenGait checkpoint: it has no weights under 'model'.")
    return {str(name).removeprefix("module."): tensor for name, tensor in weights.items()}


def _renamed(weights: Weights, renaming: tuple[tuple[str, str], ...]) -> Weights:
    """Without the classifier, which only trains. Tensors `NAME#part` are stacked by part."""
    found: dict[str, dict[int, Tensor]] = {}
    for name, tensor in weights.items():
        if not name.startswith("BNNecks."):
            name = name.removeprefix("Backbone.forward_block.")
            for theirs, ours in renaming:
                name = re.sub(f"^{theirs}", ours, name)
            name, _, part = name.partition("#")
            found.setdefault(name, {})[int(part or -1)] = tensor
    return {
        name: parts[-1] if -1 in parts else torch.stack([parts[at] for at in sorted(parts)])
        for name, parts in found.items()
    }


def read_checkpoint(path: Path) -> tuple[nn.Module, Network]:
    """The network in evaluation mode, and how to build it. Every weight must find its place."""
    weights = _read_weights(path)
    for architecture, (renaming, widths) in _KNOWN.items():
        try:
            ours = _renamed(weights, renaming)
            shape = {"channels": [len(ours[name]) for name in widths]}
            arguments = shape | {"height": HEIGHT, "size": ours["part_weights"].shape[-1]}
            design = Network(architecture=architecture, arguments=arguments)
            network = build(design).eval()
            network.load_state_dict(ours)
        except (KeyError, RuntimeError):
            continue
        return network, design
    raise GaitError(f"{path} holds {_name(weights)}. Only GaitBase and GaitPart can be imported.")


def _name(weights: Weights) -> str:
    if any(name.startswith("TFA.") for name in weights):
        return "a GaitPart with other layers or parts than the published one"
    for title, layer in _OTHERS.items():
        if any(re.match(layer, name) for name in weights):
            return f"OpenGait's {title}"
    modules = dict.fromkeys(name.partition(".")[0] for name in weights)
    return f"another architecture, made of {some(modules, 6)}"
