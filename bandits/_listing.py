"""Show an algorithm from the library's own source, so that no page types it again."""

import inspect
import textwrap
from typing import Any

from ._engine import simplex

# Steps that can be asked for by name, and the method that holds each.
_PART_OF = {"mix": "distributions", "fill_q": "distributions", "add_gains": "update"}


class Printed(str):
    """Text that a notebook displays without quotes."""

    __repr__ = str.__str__


class Listing(Printed):
    """Source code that a notebook displays with highlighting."""

    def _repr_markdown_(self) -> str:
        return f"```python\n{self}```"


def source(thing: Any, *methods: str) -> str:
    """The source of a policy's or an environment's methods, for display in a notebook.

    Args:
        thing: A policy or an environment, or its class.
        *methods: Their names. A name may also be a function that its kernels call.
    """
    cls = thing if isinstance(thing, type) else type(thing)
    homes = cls, *map(inspect.getmodule, cls.__mro__), simplex
    parts = {}
    for name in methods:
        names = name, _PART_OF.get(name, name)
        member = next((getattr(h, n) for n in names for h in homes if hasattr(h, n)), None)
        if not callable(member):
            raise ValueError(f"{cls.__name__} has no method {name!r}: try 'setup'.")
        lines = textwrap.dedent(inspect.getsource(getattr(member, "py_func", member)))
        parts[member] = "".join(x for x in lines.splitlines(True) if not x.startswith("@"))
    return Listing("\n\n".join(parts.values()))
