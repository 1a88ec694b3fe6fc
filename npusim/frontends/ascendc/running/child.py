"""The process in which a user's code runs, so that a crash or an endless loop cannot harm npusim."""

import os
import select
import struct
import subprocess
import sys
import weakref
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from npusim.errors import InputError

DEFAULT_SECONDS = 10
_SILENCE = 3  # times the limit of CPU time, or its default, for a process that sleeps or shares its CPU
_LOADER = """
import ctypes, sys
c = ctypes.CDLL(None)
c.dlopen.restype, c.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
handle = c.dlopen(sys.argv[1].encode(errors="surrogateescape"), 1) or sys.exit(c.dlerror().decode())
ctypes.CDLL(None, handle=handle).npusim_start()
"""  # binds lazily, so that a function that is never called need not exist

_CAUSES = {
    "pointer": "used a wild pointer, or ran out of stack",
    "ub": "used an address outside UB",
    "divide": "divided an integer by zero",
    "abort": "aborted",
    "trap": "trapped",
    "undefined": "reached code whose behaviour is undefined, such as a division by a constant zero",
    "memory": "ran out of memory",
    "outside": "called the kernel API outside a launch",
    "uninitialised": "used a queue before its InitBuffer",
    "buffers": "has a queue with no buffers or over 64, or over 16,000 buffers in all",
    "stack": "left too little UB for the temporaries of a library call",
    "copy": "copied beyond the end of an aclrtMalloc",
    "constants": "has over 1 MiB of __gm__ arrays",
    "argument": "was given an --arg that its parameter's type cannot hold",
}


class Message(IntEnum):
    """As in cpp/shared/channel.h."""

    FAILED, TEXT, LOG, RUN, FILL, LAUNCH, LAUNCHED, ALLOCATE, RELEASE, WRITTEN, ANSWER = range(11)


class Failure(Exception):
    """The child has died. `cause` is the runtime's word for it, and `site` the last place in a kernel."""

    def __init__(self, cause: str, text: str, site: int = 0) -> None:
        super().__init__(text)
        self.cause, self.site = cause, site


def words(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}Q", *(number % 2**64 for number in numbers))


def counted(data: bytes) -> bytes:
    return words(len(data)) + data


def _seconds() -> int:
    text = os.environ.get("NPUSIM_SOURCE_SECONDS", str(DEFAULT_SECONDS)).strip()
    if not (text.isdecimal() and 0 < int(text) < 10**6):
        raise InputError(f"NPUSIM_SOURCE_SECONDS must be a positive whole number, not {text[:40]!r}")
    return int(text)


def _stop(owner: int, process: "subprocess.Popen[bytes]", files: Sequence[IO[bytes]]) -> None:
    if os.getpid() == owner:
        process.kill()
        process.wait()
    for file in files:
        file.close()


class Child:
    """`files` are descriptors that it shares. It is stopped by `close`, or once nothing refers to it."""

    def __init__(self, library: Path, files: Sequence[int] = ()) -> None:
        self._seconds, self.owner = _seconds(), os.getpid()
        (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()
        self._requests, self._replies = os.fdopen(requests, "wb", 0), os.fdopen(replies, "rb", 0)
        self._printed = TemporaryFile()  # noqa: SIM115 - closed with the process
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _LOADER, library],
            stdin=subprocess.DEVNULL,
            stdout=self._printed,
            stderr=subprocess.STDOUT,
            pass_fds=(its_input, its_output, *files),
            env=os.environ | {"NPUSIM_CHANNEL": f"{its_input} {its_output} {self._seconds}"},
        )
        os.close(its_input)
        os.close(its_output)
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        own = (self._requests, self._replies, self._printed)
        self.close = weakref.finalize(self, _stop, self.owner, self._process, own)

    def send(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._requests.write(data) :]
        except BrokenPipeError:
            pass  # the next `receive` says why

    def receive(self) -> tuple[Message, bytes] | None:
        """None once the process has ended by itself."""
        if len(head := self._read(16)) < 16:
            if "undefined symbol" in self._last_words():
                name = self._last_words().partition("undefined symbol: ")[2]
                name = name.replace("npusim_stub_", "the kernel ")
                advice = "if a file in another folder does, add -I with that folder"
                raise Failure(
                    "symbol", f"calls {name}, which none of the files that were built defines; {advice}"
                )
            if self.status < 0:
                raise Failure("signal", f"was killed by signal {-self.status}")
            return None
        kind, size = struct.unpack("2q", head)
        data = self._read(size)
        if kind != Message.FAILED:
            return Message(kind), data
        cause = data[8:].decode()
        text = self._overtime(self._seconds, "CPU time") if cause == "time" else _CAUSES.get(cause, cause)
        said = f": {self._last_words()}" if cause == "abort" and self._last_words() else ""
        raise Failure(cause, text + said, struct.unpack("q", data[:8])[0] >> 1)

    @property
    def status(self) -> int:
        return self._process.wait()

    def printed(self, most: int = 2**20) -> str:
        """The end of what it has written to its standard output and error."""
        file = self._printed.fileno()
        return os.pread(file, most, max(os.fstat(file).st_size - most, 0)).decode(errors="replace")

    def _last_words(self) -> str:
        return self.printed(2000).strip().rpartition("\n")[2].strip()[:300]

    def _overtime(self, seconds: int, what: str) -> str:
        advice = "if it is no endless loop, raise NPUSIM_SOURCE_SECONDS"
        return f"has not ended after {seconds} s of {what}; {advice}"

    def _read(self, size: int) -> bytes:
        data, silence = bytearray(), _SILENCE * max(self._seconds, DEFAULT_SECONDS)
        while len(data) < size:
            if not self._poll.poll(1000 * silence):
                raise Failure("time", self._overtime(silence, "waiting"))
            if not (part := self._replies.read(min(size - len(data), 2**20))):
                break
            data += part
        return bytes(data)
