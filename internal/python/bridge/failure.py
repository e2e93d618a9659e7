"""What goproxy is told of an exception."""

from __future__ import annotations

import os
import traceback

OWN_FOLDER = os.path.dirname(__file__)


def frames(error: BaseException) -> list[tuple[str, int, str]]:
    """List the file, line and function of each frame, innermost first, without the bridge's own."""
    found = [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        found.append((error.filename, error.lineno or 1, "<module>"))
    return [frame for frame in reversed(found) if not frame[0].startswith((OWN_FOLDER, "<frozen"))]


def message(error: BaseException) -> str:
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:  # its own __str__ is broken
        text = ""
    text = (text or "").encode(errors="replace").decode()
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
