import json
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest

from npusim.cli import main

matplotlib.use("Agg")

SHARED = Path(__file__).parents[2] / "shared"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, *words):
        """Bad input: exit status 2 and one line, which holds each of the words."""
        assert (self.status, self.out) == (2, ""), self
        assert len(self.err.splitlines()) == 1, self.err
        for word in words:
            assert word in self.err


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process. The first argument is split at spaces; the others are not."""

    def run(words, *more):
        with pytest.raises(SystemExit) as stop:
            main([*words.split(), *map(str, more)])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's files, which are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the reference folder ../shared is absent")
    return SHARED
