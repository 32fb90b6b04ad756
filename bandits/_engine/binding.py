"""What the compiler is given to run a policy or an environment."""

from abc import ABC
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from .. import _checks
from .._checks import Checked
from . import identity, inherited, jit, outputs
from .overrides import is_overridden, library_base

Kernel = Callable[..., Any]


class Owner(ABC):  # noqa: B024 - its subclasses say what is abstract
    """A class whose static methods are kernels: a policy or an environment."""

    checked: ClassVar[bool] = True

    # Each kernel's name, and its arguments.
    _kernels: ClassVar[dict[str, str]] = {}
    # Arrays of `setup` in which the library's kernels expect one float an arm.
    _per_arm: ClassVar[tuple[str, ...]] = ()
    # Entries of `setup` that a subclass may not replace. The docstring lists the others.
    _private: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        """Declare the library's own static methods to numba, and watch its `setup`."""
        super().__init_subclass__()
        for member in vars(cls).values():
            is_kernel = isinstance(member, staticmethod) and not member.__isabstractmethod__
            if is_kernel and identity.is_ours(member):
                jit.kernel(member.__func__)
        if "setup" in vars(cls) and identity.is_ours(cls):
            cls.setup = inherited.noted(vars(cls)["setup"])  # type: ignore[attr-defined]

    def _check_as_parent(self) -> None:
        """Check the fields as the library does. A subclass may have left that out."""
        base = library_base(self)
        if issubclass(base, Checked) and is_overridden(self, "__post_init__"):
            base.__post_init__(self)


@dataclass(frozen=True)
class Binding:
    """An owner's kernels and the state that they start from, with any variants applied.

    A *variant*, such as a query rule, is a function that takes a binding and returns one
    whose kernels call the old ones. So it wraps whatever the final subclass defines.

    Attributes:
        owner: The policy or the environment.
        kernels: By the names that `loop` calls them.
        values: The numbers and arrays that the kernels read.
        settable: The numbers among them that a variant changes, with `jit.assign`.
    """

    owner: Any
    kernels: dict[str, Kernel]
    values: dict[str, Any]
    settable: tuple[str, ...] = ()

    def wrapped(
        self, values: dict[str, Any], settable: tuple[str, ...] = (), **kernels: Kernel
    ) -> "Binding":
        """This binding, with a variant's own `values` and `kernels`."""
        name = type(self.owner).__name__
        for key in values.keys() & self.values.keys():
            raise ValueError(
                f"{name}.setup returned {key!r}, which the library keeps for one of the "
                "options that this policy has turned on: use another name."
            )
        for key in settable:
            if not isinstance(self.values.get(key), (int, float)):
                raise ValueError(
                    f"{name}.setup must return the number {key!r}, which one of this "
                    "policy's options changes as the run goes on."
                )
        as_floats = {key: float(self.values[key]) for key in settable}
        return replace(
            self,
            kernels=self.kernels | kernels,
            values=self.values | as_floats | values,
            settable=self.settable + settable,
        )


def kernels_of(owner: Owner) -> dict[str, Kernel]:
    """The owner's kernels as its final class defines them, if their arguments are right."""
    kernels = {name: getattr(owner, name) for name in owner._kernels}
    for name, arguments in owner._kernels.items():
        kernel = kernels[name]
        function = getattr(kernel, "py_func", kernel)  # it may be under @numba.njit
        code = getattr(function, "__code__", None)
        takes_self = hasattr(kernel, "__self__")
        if takes_self or code is None or code.co_argcount != len(arguments.split()):
            raise ValueError(
                f"{type(owner).__name__}.{name} has the wrong arguments: define it as a "
                f"@staticmethod, `def {name}({arguments})`, and read parameters from `s`."
            )
        if identity.is_ours(function):
            continue
        _checks.order(f"{type(owner).__name__}.{name}", code.co_varnames, arguments)
        if slip := outputs.slip(name, code):
            raise ValueError(f"{type(owner).__name__}.{name} {slip}.")
    return kernels
