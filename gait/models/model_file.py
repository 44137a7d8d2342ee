"""Checkpoints and models: named networks and their card in one safetensors file."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import safetensors.torch
from torch import nn

from gait.errors import GaitError
from gait.files import atomic
from gait.models.card import METADATA_KEY, USER_ARCHITECTURE, Card, Network, read_card
from gait.models.user_encoder import build_user_encoder, require_response, response
from gait.recipes import ARCHITECTURES


def build(network: Network, encoder: str | None = None) -> nn.Module:
    """A fresh network. User code runs only if the caller names it as `encoder`."""
    if network.architecture != USER_ARCHITECTURE:
        built: nn.Module = pkgutil.resolve_name(ARCHITECTURES[network.architecture])(
            **network.arguments
        )
        return built
    if encoder is None:
        raise GaitError(
            f"This model uses the encoder {network.user_class}, whose code it does not hold. "
            f"If you trust that code, name it: --encoder FILE.py:{network.user_class}"
        )
    return build_user_encoder(encoder, **network.arguments)


@cache
def _versions() -> dict[str, str]:
    return {package: version(package) for package in ("multiview-gait", "torch")}


def _is_the_users(card: Card) -> bool:
    return any(network.architecture == USER_ARCHITECTURE for network in card.networks.values())


def save_networks(path: Path, networks: Mapping[str, nn.Module], card: Card) -> None:
    together = nn.ModuleDict(networks)
    # Cloned, since safetensors refuses weights that share memory.
    tensors = {name: t.cpu().contiguous().clone() for name, t in together.state_dict().items()}
    parameters = sum(parameter.numel() for parameter in together.parameters())
    card = card.model_copy(update={"parameters": parameters, "made_with": _versions()})
    if _is_the_users(card):
        card.encoder_response = response(networks["encoder"], **card.networks["encoder"].arguments)
    with atomic(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {METADATA_KEY: card.model_dump_json()}))


def load_networks(
    path: Path, encoder: str | None = None, as_trained: bool = True
) -> tuple[dict[str, nn.Module], Card]:
    """The networks in evaluation mode, on the CPU. Every weight must find its place.

    With `as_trained`, the user's `encoder` must also compute what it did in training.
    """
    card = read_card(path)
    try:
        networks = {name: build(network, encoder) for name, network in card.networks.items()}
        nn.ModuleDict(networks).eval().load_state_dict(safetensors.torch.load_file(path))
    except (KeyError, TypeError, RuntimeError) as error:
        raise GaitError(f"The weights in {path} do not fit its networks: {error}") from None
    if as_trained and card.encoder_response:
        found = response(networks["encoder"], **card.networks["encoder"].arguments)
        require_response(f"{encoder}", path, found, card.encoder_response)
    return networks, card
