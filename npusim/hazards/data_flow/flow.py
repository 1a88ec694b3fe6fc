"""Both directions of one core's data flow."""

from npusim.hazards.data_flow.cursor import Cursor
from npusim.hazards.data_flow.liveness import Liveness
from npusim.hazards.data_flow.written_values import WrittenValues
from npusim.program.program import Block


class DataFlow:
    def __init__(self, core: int, body: Block) -> None:
        self.cursor = cursor = Cursor(body)
        self.values, self.liveness = WrittenValues(core, cursor), Liveness(cursor)
