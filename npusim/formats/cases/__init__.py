"""Lists of cases: plain CSV or YAML, ATK JSON, TTK CSV, or the launches of a profile."""

from npusim.formats.cases.case import Case, CaseList
from npusim.formats.cases.read import CasesLike, read_cases

__all__ = ["Case", "CaseList", "CasesLike", "read_cases"]
