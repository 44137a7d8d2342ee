"""OpenGait's `.pkl` files, read without letting them run anything, NumPy's own code included."""

import io
import pickle
from typing import Any

import numpy as np


class _Recorded:
    """Stands in for an array or a dtype, and only remembers what the pickle told it."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        array_makers = ("_reconstruct", "_frombuffer", "ndarray", "dtype")
        if module.partition(".")[0] == "numpy" and name in array_makers:
            # A class of its own each time, since a pickle can set attributes on what it is given.
            return type(name, (_Recorded,), {})
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 spells bytes
            return lambda text, _: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def _as_array(recorded: _Recorded) -> np.ndarray:
    if recorded.state is None:
        content, dtype, shape, order = recorded.arguments[:4]
    else:
        _, shape, dtype, is_fortran, content = recorded.state
        order = "F" if is_fortran else "C"
    code = dtype.arguments[0]
    if code not in ("u1", "b1", "u2", "i4", "i8", "f4", "f8"):
        raise ValueError(f"its values are of type {code}")
    return np.frombuffer(content, code).reshape(shape, order=order)


def read_array(content: bytes) -> np.ndarray:
    """The array in a pickle, or its list of arrays stacked. Raises `ValueError` for all else."""
    try:
        loaded = _ArrayUnpickler(io.BytesIO(content)).load()
        if isinstance(loaded, list):
            return np.stack([_as_array(item) for item in loaded])
        return _as_array(loaded)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise ValueError(str(error)) from None
