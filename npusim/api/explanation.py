"""`Result.explanation`."""

from dataclasses import asdict
from typing import Any

from npusim.analysis.explanation import Causes
from npusim.views.explanation import explanation_text, sentence
from npusim.views.notebook import explanation_html


class Explanation(Causes):
    __doc__ = Causes.__doc__

    @property
    def sentence(self) -> str:
        return sentence(self)

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {
            "sentence": self.sentence,
            **fields,
            **{name: list(fields[name]) for name in ("critical_path", "lines")},
            "skipped_us": [list(span) for span in self.skipped_us],
        }

    def __repr__(self) -> str:
        return explanation_text(self)

    def _repr_html_(self) -> str:
        return explanation_html(self)
