"""How long work reports its progress. The library only calls back; the CLI draws."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the steps done so far and the total."""
