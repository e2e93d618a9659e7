"""Values as they cross to goproxy and back. encode.go gives the format."""

from __future__ import annotations

import operator
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, Set, ValuesView
from itertools import chain
from typing import Any

from .variables import Data, Functions

MAX_DEPTH = 200
MAX_NODES = 2_000_000

Wire = Any


class Lent:
    """An object of goproxy's, such as a template's macro."""

    def __init__(self, number: int, text: str, ask: Callable[..., Any]) -> None:
        self.number, self.text, self.ask = number, text, ask

    def __repr__(self) -> str:
        return self.text

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self.ask("object", self, args, pairs(kwargs))


def pairs(mapping: Mapping[Any, Any]) -> tuple[Any, ...]:
    """A mapping's keys and values in turn."""
    return tuple(chain.from_iterable(mapping.items()))


def paired(items: Any) -> dict[Any, Any]:
    return dict(zip(items[::2], items[1::2]))


def parts(container: Any) -> tuple[Any, ...]:
    return pairs(container) if isinstance(container, Mapping) else tuple(container)


class Values:
    """Encodes and decodes, and keeps the lists, dicts and sets that both sides hold in step."""

    def __init__(self, variables: Mapping[str, object], ask: Callable[..., Any]) -> None:
        self.variables, self.ask = variables, ask
        self.variable_names = {id(variable): name for name, variable in variables.items() if isinstance(variable, Data)}
        self.count = 0  # of the containers that have crossed, which both sides number alike
        self.shared: dict[int, Any] = {}
        self.known: dict[int, Any] = {}  # shallow copies of those, as goproxy has them
        self.numbers: dict[int, int] = {}  # by id
        self.objects: list[object] = []
        self.handles: dict[object, int] = {}

    def pack(self, body: object, changed: list[int]) -> tuple[Wire, Wire]:
        """Encode some shared containers and a value. Nothing is recorded unless all of it can be sent."""
        encoder = Encoder(self)
        changes = [[number, *encoder.each(parts(self.shared[number]), 0)] for number in changed]
        wire = encoder.encode(body, 0)
        for container in encoder.fresh:
            changed.append(self.share(container))
        for number in changed:
            self.remember(number)
        return changes, wire

    def unpack(self, changes: Wire, body: Wire, forgotten: list[int]) -> Any:
        for number, *items in changes:
            self.fill(number, items)
        decoded = self.decode(body)
        for number in forgotten:
            del self.known[number]
            identity = id(self.shared.pop(number))
            if self.numbers.get(identity) == number:
                del self.numbers[identity]
        return decoded

    def changed(self, since: int) -> list[int]:
        """List the containers that have changed. From a number on, so does an order, or 1 in the place of True."""
        suspects = []
        if differs(self.shared, self.known):
            suspects = [n for n, now in self.shared.items() if n < since and differs(now, self.known[n])]
        for number in reversed(self.shared):
            if number < since:
                break
            now, before = parts(self.shared[number]), parts(self.known[number])
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                suspects.append(number)
        return suspects

    def share(self, container: object) -> int:
        number, self.count = self.count, self.count + 1
        self.shared[number], self.numbers[id(container)] = container, number
        return number

    def remember(self, number: int) -> None:
        now = self.shared[number]
        self.known[number] = dict(now) if isinstance(now, dict) else list(now) if isinstance(now, list) else set(now)

    def fill(self, number: int, wire: Wire) -> None:
        container, items = self.shared[number], [self.decode(item) for item in wire]
        container.clear()
        if isinstance(container, list):
            container.extend(items)
        else:
            container.update(paired(items) if isinstance(container, dict) else items)
        self.remember(number)

    def decode(self, wire: Wire) -> Any:
        if type(wire) is not list:
            return wire
        tag, *rest = wire
        if tag in ("d", "l", "s"):
            number = self.share({} if tag == "d" else [] if tag == "l" else set())
            self.fill(number, rest)
            return self.shared[number]
        if tag == "t":
            return tuple([self.decode(item) for item in rest])
        if tag == "r":
            return self.shared[rest[0]]
        if tag == "f":
            return float(rest[0])
        if tag == "b":
            return bytes.fromhex(rest[0])
        if tag == "x":
            return bytes.fromhex(rest[0]).decode(errors="surrogateescape")
        if tag == "v":
            return self.variables[rest[0]]
        if tag == "o":
            return self.objects[rest[0]]
        return Lent(rest[0], rest[1], self.ask)

    def handle(self, thing: object) -> int:
        """Number an object. Equal ones that print alike get one number, so that a template finds them equal."""
        key: object = (type(thing), thing, str(thing))
        try:
            hash(key)
        except TypeError:
            key = (id(thing), str(thing))
        if key not in self.handles:
            self.handles[key] = len(self.objects)
            self.objects.append(thing)
        return self.handles[key]


def differs(now: object, before: object) -> bool:
    try:
        return bool(now != before)
    except Exception:  # an item's own __eq__ may raise anything
        return True


class Encoder:
    """Encodes one message. That may run the user's code, which may send others meanwhile."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.fresh: list[object] = []
        self.places: dict[int, int] = {}  # in fresh, by id
        self.nodes = 0

    def each(self, items: tuple[Any, ...], depth: int) -> list[Wire]:
        self.nodes += len(items)
        if depth > MAX_DEPTH or self.nodes > 2 * MAX_NODES:
            raise ValueError(f"a value may be {MAX_DEPTH} levels deep, and have {MAX_NODES} elements")
        return [self.encode(item, depth + 1) for item in items]

    def encode(self, thing: Any, depth: int) -> Wire:
        kind = type(thing)
        if kind is str and thing.isascii() or kind is int and thing.bit_length() < 64 or kind is bool or thing is None:
            return thing
        if isinstance(thing, str):
            return text(str.__str__(thing))
        if isinstance(thing, int):
            str(int(thing))  # which refuses more digits than JSON may have
            return int(thing)
        if isinstance(thing, float):
            return ["f", repr(float(thing))]
        if isinstance(thing, (bytes, bytearray)):
            return ["b", thing.hex()]
        if isinstance(thing, tuple):
            return ["t", *self.each(thing, depth)]
        if isinstance(thing, (dict, list, set)):
            return self.container(thing, depth)
        if id(thing) in self.values.variable_names:
            return ["v", self.values.variable_names[id(thing)]]
        if isinstance(thing, Lent):
            return ["g", thing.number]
        if isinstance(thing, (Iterator, KeysView, ValuesView, ItemsView, range)):
            return self.container(list(thing), depth)
        if isinstance(thing, (Mapping, Set)) and not isinstance(thing, Functions):
            return self.container(dict(thing) if isinstance(thing, Mapping) else set(thing), depth)
        return ["o", self.values.handle(thing), kind.__name__, str(thing), bool(thing)]

    def container(self, thing: Any, depth: int) -> Wire:
        if id(thing) in self.places:
            return ["n", self.places[id(thing)]]
        if id(thing) in self.values.numbers:
            return ["r", self.values.numbers[id(thing)]]
        self.places[id(thing)] = len(self.fresh)
        self.fresh.append(thing)
        tag = "d" if isinstance(thing, dict) else "l" if isinstance(thing, list) else "s"
        return [tag, *self.each(parts(thing), depth)]


def text(string: str) -> Wire:
    """JSON cannot hold the bytes that were no UTF-8."""
    try:
        string.encode()
    except UnicodeEncodeError:
        return ["x", string.encode(errors="surrogateescape").hex()]
    return string
