"""Messages to and from goproxy: JSON, each after its length."""

from __future__ import annotations

import json
import os
import socket
import threading
from typing import Any

HEADER = 4


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.sending = threading.RLock()
        self.owner = os.getpid()

    def send(self, message: object) -> None:
        if os.getpid() != self.owner:
            raise RuntimeError("a child process cannot call goproxy")
        text = json.dumps(message, separators=(",", ":"), check_circular=False).encode()
        with self.sending:
            self.connection.sendall(len(text).to_bytes(HEADER, "big") + text)

    def receive(self) -> Any:
        return json.loads(self.read(int.from_bytes(self.read(HEADER), "big")))

    def read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            part = self.connection.recv(min(size - len(data), 1 << 20))
            if not part:
                raise EOFError
            data += part
        return data
