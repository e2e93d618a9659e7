"""Sends what modules print and log to goproxy's log."""

from __future__ import annotations

import io
import logging
import os
import sys
from collections.abc import Callable

MAX_MESSAGES = 1000
MAX_PENDING = 1 << 20

# Salt's own levels, which modules call as methods of any logger.
LEVELS = {"garbage": 1, "trace": 5, "profile": 15}


class Output(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.send: Callable[[int, str], None] | None = None  # only a worker has a job to log for
        self.left = MAX_MESSAGES
        self.printed = Printed(self)

    def install(self) -> None:
        for name, level in LEVELS.items():
            setattr(logging.Logger, name, method_for(level))
        logging.root.addHandler(self)
        sys.stdout = sys.stderr = self.printed

    def detach(self) -> None:
        self.send = None

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self.write(record.levelno, self.format(record))
        except Exception as error:  # a bad format must not fail the call
            self.write(logging.WARNING, f"{record.pathname}:{record.lineno}: cannot log this: {error}")

    def write(self, level: int, message: str) -> None:
        if self.send and self.left >= 0:
            self.left -= 1
            self.send(level, message if self.left >= 0 else "further output is left out")


def method_for(level: int) -> Callable[..., None]:
    return lambda logger, *args, **kwargs: logger.log(level, *args, **kwargs)


class Printed(io.TextIOBase):
    """Keeps what one print writes together, so that a secret of several lines can be masked."""

    encoding = "utf-8"

    def __init__(self, output: Output) -> None:
        self.output, self.pending = output, ""
        self.buffer = open(os.devnull, "wb")

    def write(self, text: str) -> int:
        if len(self.pending) < MAX_PENDING:
            self.pending += text
        if text.endswith("\n"):
            self.flush()
        return len(text)

    def flush(self) -> None:
        message, self.pending = self.pending.rstrip("\n"), ""
        if message:
            self.output.write(logging.INFO, message)

    def fileno(self) -> int:
        return self.buffer.fileno()
