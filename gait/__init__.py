"""Multi-view gait recognition. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gait.errors import GaitError
    from gait.experiments.dataset import StoreDataset
    from gait.recognition.gallery import Gallery
    from gait.recognition.model import Model, load_model
    from gait.recognition.walks import Walk

__all__ = ["GaitError", "Gallery", "Model", "StoreDataset", "Walk", "load_model"]

# Imported on first use, so that `gait --help` and planning a run do not wait for torch.
_HOMES = {
    "GaitError": "errors",
    "Gallery": "recognition.gallery",
    "Model": "recognition.model",
    "StoreDataset": "experiments.dataset",
    "Walk": "recognition.walks",
    "load_model": "recognition.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gait' has no attribute {name!r}")
    return getattr(import_module(f"gait.{_HOMES[name]}"), name)
