"""The platform file format."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec

from npusim.errors import InputError
from npusim.files.yaml import check_format_version, read_yaml
from npusim.platforms.parameters import Parameter, parse_parameters
from npusim.platforms.platform import Confidence

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Layer:
    """What a file, or one of its variants, changes."""

    parameters: Mapping[str, Parameter]
    confidence: Confidence | None


@dataclass(frozen=True)
class PlatformFile:
    """One file as written, before `extends` is followed."""

    path: Path
    name: str
    soc: str | None
    description: str | None
    extends: str | None
    borrows: bool
    base: Layer
    variants: Mapping[str, Layer]
    sources: Mapping[str, str]


def read_platform_file(path: Path, bundled: bool) -> PlatformFile:
    """Read and check one file. A bare number is documented in a bundled file, and assumed in a user's."""
    tree = _mapping(read_yaml(path), "the file", path)
    if len(lowered := {key.strip().lower(): value for key, value in tree.items()}) == len(tree):
        tree = lowered  # otherwise a duplicate key is reported below
    check_format_version(tree, FORMAT_VERSION, path)
    tree.pop("format_version", None)
    name, soc, description, extends, borrows = (
        _text(tree.pop(key, None), key, path) for key in ("name", "soc", "description", "extends", "borrows")
    )
    if extends and borrows:
        raise InputError(f"{path}: extends and borrows exclude each other; keep one")
    sources = {k: str(v) for k, v in _mapping(tree.pop("sources", {}), "sources", path).items()}
    plain = (
        Parameter(None, "documented", "[ini]")
        if bundled
        else Parameter(None, source=path.name, borrowed=True)
    )
    variants = {
        variant: _layer(_mapping(entry, f"variants.{variant}", path), f"{path}, {variant}", plain)
        for variant, entry in _mapping(tree.pop("variants", {}), "variants", path).items()
    }
    base = _layer(tree, str(path), plain)
    return PlatformFile(
        path, name or path.stem, soc, description, extends or borrows, bool(borrows), base, variants, sources
    )


def _layer(tree: dict[str, Any], origin: str, plain: Parameter) -> Layer:
    stated = tree.pop("confidence", None)
    try:
        confidence = None if stated is None else msgspec.convert(stated, Confidence)
    except msgspec.ValidationError:
        choices = ", ".join(get_args(Confidence))
        raise InputError(f"{origin}: confidence cannot be {stated!r}; choose from {choices}") from None
    return Layer(parse_parameters(tree, origin, plain), confidence)


def _mapping(entry: object, key: str, path: Path) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"{path}: {key} must hold `key: value` pairs")
    return {str(name): value for name, value in entry.items()}


def _text(entry: object, key: str, path: Path) -> str | None:
    if entry is None:
        return None
    if isinstance(entry, bool) or not isinstance(entry, str | int):  # YAML reads `950` as an integer
        raise InputError(f"{path}: {key} must be text, not {repr(entry)[:60]}")
    return str(entry).strip()
