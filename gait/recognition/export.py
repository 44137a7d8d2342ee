"""An embedding model as ONNX, checked against PyTorch before it is kept."""

import copy
import importlib.util
import logging
import warnings
from pathlib import Path

import numpy as np
import torch

from gait.errors import GaitError
from gait.files import atomic
from gait.recognition.model import Model
from gait.training.inputs import CLIP_FRAMES

TOLERANCE = 1e-4


def export_onnx(model: Model, out: Path) -> float:
    """Map `walks` [batch, views, ...] to `embedding` [batch, size]; return the error seen."""
    if not all(map(importlib.util.find_spec, ("onnxruntime", "onnxscript"))):
        raise GaitError("Exporting needs two more packages: pip install onnxruntime onnxscript")
    import onnxruntime

    card = model.card
    network = copy.deepcopy(model.network).cpu().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    is_whole = card.inputs == "frames"
    generator = torch.Generator().manual_seed(0)

    def example(batch: int, views: int, frames: int) -> torch.Tensor:
        shapes = {"clips": (card.clips, CLIP_FRAMES), "frames": (card.least_frames + frames, 1)}
        channels = shapes.get(card.inputs, (1,))
        return torch.rand(batch, views, *channels, card.height, card.width, generator=generator)

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        try:
            program = torch.onnx.export(
                network,
                (example(2, 3, 6),),
                input_names=["walks"],
                output_names=["embedding"],
                dynamic_shapes=({0: "batch", 1: "views"} | ({2: "frames"} if is_whole else {}),),
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise GaitError(f"PyTorch cannot export this network: {error.__cause__}") from None
    assert program is not None
    program.model.metadata_props["multiview-gait model"] = card.model_dump_json(
        include={
            "model",
            "inputs",
            "height",
            "width",
            "clips",
            "distance",
            "parts",
            "usual_distance",
            "calibration",
            "changes",
        }
    )
    program.model.metadata_props["trained on"] = ", ".join(
        f"{data.dataset}{' (simulated)' * data.simulated}" for data in card.lineage
    )
    with atomic(out) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
        session = onnxruntime.InferenceSession(scratch, providers=["CPUExecutionProvider"])
        worst = 0.0
        for walks in (example(1, 1, 3), example(3, 2, 9)):
            theirs = session.run(None, {"walks": walks.numpy()})[0]
            ours = network(walks).numpy()
            worst = max(worst, float(np.abs(theirs - ours).max() / max(np.abs(ours).max(), 1)))
        if not worst <= TOLERANCE:
            raise GaitError(
                f"ONNX Runtime differs from PyTorch by {worst:.1e}; nothing was written."
            )
    return worst
