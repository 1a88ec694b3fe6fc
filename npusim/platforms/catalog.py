"""Finding a platform by name, SoC or path, and resolving what it inherits."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from npusim import configs
from npusim.errors import InputError
from npusim.platforms.file import Layer, PlatformFile, read_platform_file
from npusim.platforms.parameters import ADDED, SPLIT_FROM_START, Parameter, build_hardware, convert
from npusim.platforms.platform import Confidence, Platform

PlatformLike: TypeAlias = str | int | PathLike[str] | Platform

MAX_EXTENDS = 16
_FOLDER = Path(configs.__file__).parent


def family_names() -> list[str]:
    """The short names of the bundled platforms."""
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


@cache
def _family(name: str) -> PlatformFile:
    return read_platform_file(_FOLDER / f"{name}.yaml", bundled=True)


def soc_names(family: str) -> list[str]:
    """The SoCs of a bundled family, its default first."""
    file = _family(family)
    return list(dict.fromkeys([file.soc or family, *file.variants]))


@cache
def _bundled(name: str) -> Platform | None:
    families = family_names()
    if name in families:
        return _resolve(_family(name), None, (), name)
    for family in families:
        for soc in soc_names(family):
            if name in (soc.lower(), soc.lower().removeprefix("ascend")):
                return replace(_resolve(_family(family), soc, (), family), name=soc)
    return None


def load_platform(platform: PlatformLike, overrides: Mapping[str, object] | None = None) -> Platform:
    """The platform that a short name, an SoC name or a YAML path stands for, with any overrides."""
    if overrides is not None and not isinstance(overrides, Mapping):
        raise InputError(f'overrides is a dict like {{"cores": 8}}, not {repr(overrides)[:60]}')
    if not isinstance(platform, Platform):
        platform = _load(str(platform).strip(), None, ())
    return platform.override(overrides) if overrides else platform


def load_variant(platform: str, soc: str) -> Platform:
    """`platform` as it applies to another SoC of its family: a user's changes on top of that SoC's."""
    return _load(platform, soc, ())


def variant_keys(family: str, soc: str) -> set[str]:
    """The keys in which an SoC differs from its bundled family."""
    layer = _family(family).variants.get(soc) if family in family_names() else None
    return set(layer.parameters) if layer else set()


def _load(name: str, soc: str | None, children: tuple[Path, ...]) -> Platform:
    if found := _bundled(name.lower()):
        return (_bundled(soc.lower()) or found) if soc else found
    path = (children[-1].parent if children else Path()) / Path(name).expanduser()
    origin = f"{children[-1]}: extends: " if children else ""
    if path.suffix.lower() not in (".yaml", ".yml") and not (len(name) < 256 and path.is_file()):
        socs = {soc.lower(): soc for family in family_names() for soc in soc_names(family)}
        near = get_close_matches(name.lower(), socs, n=1, cutoff=0.8)
        hint = f" (the nearest is {socs[near[0]]})" if near else ""
        raise InputError(
            f"{origin}unknown or unsupported platform {name[:80]!r}{hint}; choose from "
            f"{', '.join(family_names())}, an SoC that `npusim platforms` lists, or a YAML file"
        )
    if path.resolve() in [child.resolve() for child in children]:
        raise InputError(f"{origin}a cycle: {' -> '.join(file.name for file in (*children, path))}")
    if len(children) >= MAX_EXTENDS:
        raise InputError(f"{origin}more than the limit of {MAX_EXTENDS} files extend each other")
    if children and not path.is_file():
        raise InputError(f"{origin}there is no file {path}")
    return _resolve(read_platform_file(path, bundled=False), soc, children, None)


def _resolve(file: PlatformFile, soc: str | None, children: tuple[Path, ...], family: str | None) -> Platform:
    parameters: dict[str, Parameter] = {}
    confidence: Confidence = "uncalibrated"
    parent = None
    if file.extends:
        parent = _load(file.extends, None if family else soc, (*children, file.path))
        parameters |= parent.parameters
        if file.borrows:
            parameters = {key: _borrowed(key, value, parent.name) for key, value in parameters.items()}
        else:
            confidence = parent.confidence
    else:
        parameters = {key: Parameter(value, source="not in the file") for key, value in ADDED.items()}
        parameters |= {} if family else _cube_of(file.base.parameters.get("arch"))
    soc = soc or file.soc or (parent.soc if parent else file.name)
    for layer in (file.base, file.variants.get(soc, Layer({}, None))):
        start = layer.parameters.get("launch.start_ns")
        if start and start.basis == "fitted" and not file.base.parameters.keys() & set(SPLIT_FROM_START):
            parameters |= dict.fromkeys(SPLIT_FROM_START, Parameter(0.0, source="part of launch.start_ns"))
        parameters |= layer.parameters
        confidence = layer.confidence or confidence
    return Platform(
        name=file.name,
        soc=soc,
        family=family or (parent.family if parent else file.name),
        description=file.description or (parent.description if parent else ""),
        confidence=confidence,
        parameters=parameters,
        hardware=build_hardware(parameters, str(file.path)),
        sources={**(parent.sources if parent else {}), **file.sources},
    )


def _cube_of(arch: Parameter | None) -> dict[str, Parameter]:
    """A complete file need not describe the cube, and then borrows that of its architecture."""
    lender = load_platform("950")
    if not arch or arch.value != lender.hardware.arch:
        lender = load_platform("a2")
    cube = {key: each for key, each in lender.parameters.items() if key.startswith("cube.")}
    return {key: _borrowed(key, each, lender.name) for key, each in cube.items()}


def _borrowed(key: str, parameter: Parameter, lender: str) -> Parameter:
    """Another chip's number: assumed, and uncertain by at least a factor of two if it is a timing."""
    value, span = parameter.value, parameter.limits or parameter.range
    if span and isinstance(value, float):
        low, high = min(span[0], value / 2), max(span[1], value * 2)
        span = (_allowed(key, low, span[0]), _allowed(key, high, span[1]))
    return Parameter(value, "assumed", f"borrowed from {lender}", span, borrowed=True)


def _allowed(key: str, value: float, fallback: float) -> float:
    try:
        return float(convert(key, value, key))
    except InputError:
        return fallback
