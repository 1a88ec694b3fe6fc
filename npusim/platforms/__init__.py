"""Chips as data: YAML files resolved into `Hardware` numbers with their provenance."""

from npusim.platforms.catalog import PlatformLike, family_names, load_platform, soc_names
from npusim.platforms.hardware import Hardware
from npusim.platforms.platform import Confidence, Platform

__all__ = ["Confidence", "Hardware", "Platform", "PlatformLike", "family_names", "load_platform", "soc_names"]
