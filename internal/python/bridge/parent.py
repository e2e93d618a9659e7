"""The parent imports the users' modules once, and then only forks and ends workers."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import json
import os
import resource
import shutil
import signal
import socket
import sys
from typing import Any, NoReturn

from . import failure, standins
from .channel import HEADER, Channel
from .modules import Module
from .output import Output
from .worker import OUT_OF_MEMORY, Worker

CONTROL = 3  # the descriptor of the socket to goproxy


def main(folder: str) -> NoReturn:
    channel = Channel(socket.socket(fileno=CONTROL))
    channel.connection.setblocking(True)
    os.set_inheritable(CONTROL, False)
    channel.send({})  # the interpreter works
    setup = channel.receive()
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)  # which keeps systemd from cleaning it away
    die_with(CONTROL, True)  # an import may hang
    with contextlib.suppress(ValueError, OSError):  # a lower limit stands
        resource.setrlimit(resource.RLIMIT_DATA, (setup["memory"], setup["memory"]))
    worker = import_all(channel, setup)
    gc.freeze()  # so that the workers' collections copy no pages
    die_with(CONTROL, False)
    workers: set[int] = set()
    try:
        channel.send({})
        serve(channel, worker, workers)
    except (EOFError, OSError):  # goproxy has ended
        for pid in workers:
            end(pid)
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def import_all(channel: Channel, setup: dict[str, Any]) -> Worker:
    """Tell goproxy of each module in turn, so that it knows which one has hung or crashed."""
    output = Output()
    output.install()
    worker = Worker(output)
    standins.install(worker.variables)
    sys.path += setup["path"]
    for spec in setup["modules"]:
        try:
            module = Module(**spec)
            worker.adopt(module)
            channel.send(module.describe())
        except BaseException as error:
            frames = [{"file": file, "line": line, "function": name} for file, line, name in failure.frames(error)]
            channel.send({"error": failure.message(error), "frames": frames})
    return worker


def serve(channel: Channel, worker: Worker, workers: set[int]) -> NoReturn:
    while True:
        header, descriptors, _, _ = socket.recv_fds(channel.connection, HEADER, 2)
        verb, number = json.loads(channel.read(int.from_bytes(header + channel.read(HEADER - len(header)), "big")))
        if verb == "end":
            workers.discard(number)
            channel.send({"status": end(number)})
            continue
        try:
            pid = os.fork()
        except OSError as error:
            channel.send({"error": str(error)})
        else:
            if pid == 0:
                work(channel, worker, descriptors, number)
            with contextlib.suppress(OSError):
                os.setpgid(pid, pid)
            workers.add(pid)
            channel.send({"pid": pid})
        for descriptor in descriptors:
            os.close(descriptor)


def work(control: Channel, worker: Worker, descriptors: list[int], level: int) -> NoReturn:
    try:
        control.connection.close()
        os.setpgid(0, 0)
        os.dup2(sys.stdout.fileno(), 2)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        die_with(descriptors[1], True)
        connection = socket.socket(fileno=descriptors[0])
        connection.setblocking(True)
        worker.serve(connection, level)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(1)


def die_with(descriptor: int, enable: bool) -> None:
    """Have Linux end this process group when goproxy's end of a silent socket closes, whatever it is doing."""
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_ASYNC if enable else flags & ~os.O_ASYNC)


def end(pid: int) -> int:
    """End a worker with all that it has started. It is reaped only now, so its id cannot have been reused."""
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except ChildProcessError:
        return 0
