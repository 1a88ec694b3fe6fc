"""The vendor's status codes."""

from enum import IntEnum

from npusim.errors import InputError


class Status(IntEnum):
    """aclnnStatus."""

    ACLNN_SUCCESS = 0
    ACLNN_ERR_PARAM_NULLPTR = 161001
    ACLNN_ERR_PARAM_INVALID = 161002


class AclnnError(InputError):
    """A call that the vendor's checks refuse. `status` is the code that the device library returns."""

    def __init__(self, reason: str, status: Status = Status.ACLNN_ERR_PARAM_INVALID) -> None:
        super().__init__(reason, status)
        self.reason, self.status = reason, status

    def __str__(self) -> str:
        return f"{self.status.name} ({self.status.value}): {self.reason}"
