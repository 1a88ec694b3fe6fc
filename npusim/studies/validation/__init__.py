"""The threshold study: is an operator's choice between two kernels right on a chip, and how sure is that?"""

from npusim.studies.validation.result import Validation
from npusim.studies.validation.run import validate

__all__ = ["Validation", "validate"]
