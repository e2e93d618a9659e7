"""Functions for the tests of the pool."""

import concurrent.futures
import multiprocessing
import os  # noqa: F401 (for run)
import sys  # noqa: F401
import time

kept = []


def echo(thing):
    return thing


def rebuild(thing):
    """Return an equal value that shares no container with the given one."""
    if isinstance(thing, dict):
        return {key: rebuild(item) for key, item in thing.items()}
    return type(thing)(map(rebuild, thing)) if isinstance(thing, (list, tuple, set)) else thing


def run(source, *args):
    scope = dict(globals(), args=args)
    exec(source, scope)
    return scope.get("result")


def keep(thing):
    kept.append(thing)
    __context__[thing] = True
    return kept + list(__context__)


def square(number):
    print(number)
    return number * number


def in_processes():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map(square, [2, 3])


def in_threads():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        return sum(pool.map(lambda n: __salt__["host.echo"](n), range(100)))


def hang():
    time.sleep(3600)


def call_back(times):
    for _ in range(times):
        __salt__["host.echo"](1)
