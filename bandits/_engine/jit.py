"""How code is handed to numba. With the compilers that it imports, it uses private parts.

All that is declared here is plain Python too, which is what ``NUMBA_DISABLE_JIT=1`` runs.
"""

import itertools
import struct
from collections.abc import Callable, Set
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, compiler, errors, imputils, registry
from numba.core.typing import templates
from numba.np.ufunc.dufunc import DUFunc

from .arithmetic import guarding_compiler
from .lowering import InPlaceLower, compiler_with
from .origin import is_foreign

# Library kernels allocate nothing, so they can do without numba's reference counts
# (`_nrt`), which would cost more than a round's arithmetic.
_OURS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER: Any = _OURS | {"no_cpython_wrapper": True, "forceinline": True}
# What LLVM may assume, so that it can put sums over arms in vector registers.
USERS_MATH = frozenset({"reassoc", "nsz", "nnan"})
# Ours may also fuse a multiply and an add, which can make x² − x·x negative, and multiply
# by a divisor's inverse, which makes 49/49 less than 1.
_FAST_MATH = USERS_MATH | {"contract", "arcp"}

# The only numba releases whose private methods our compilers are known to fit.
_KNOWN_NUMBA = (0, 61) <= numba.version_info.short <= (0, 68)

_declared: set[Any] = set()
_primitives: set[Any] = set()
_array_types: dict[Any, Any] = {}


@cache
def _deferring_compiler() -> Any:
    """A compiler that optimises a function only as a part of its caller.

    That makes the first run start sooner. It can move the last digits of a result, and so
    the course of a single run, but not its law. It overrides private methods, so any other
    release of numba gets numba's own compiler.
    """
    if not _KNOWN_NUMBA:
        return compiler.Compiler

    class Deferred(codegen.JITCodeLibrary):
        codegen: Any = SimpleNamespace(set_env=lambda name, env: None)

        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

    class DeferringCompiler(compiler_with(InPlaceLower)):  # type: ignore[misc]
        done: dict[Any, Any] = {}  # numba would compile again for each caller's options

        def compile_extra(self, function: Any) -> Any:
            state = self.state
            key = function, tuple(state.args)
            if key not in self.done:
                state.library = Deferred(state.targetctx.codegen(), function.__name__)
                self.done[key] = super().compile_extra(function)
            return self.done[key]._replace(metadata={})

    return DeferringCompiler


def _declare(function: Any, fast_math: Set[str]) -> Any:
    if function not in _declared:
        _declared.add(function)
        how = {"fastmath": set(fast_math), "pipeline_class": _deferring_compiler()}
        extending.overload(function, _INNER | how, strict=False)(lambda *_, **__: function)
    return function


def kernel(function: Callable[..., Any], fastmath: Set[str] = _FAST_MATH) -> Any:
    """Let compiled code call `function`, with its sums over arms in vector registers."""
    return _declare(function, fastmath)


def strict_kernel(function: Callable[..., Any]) -> Any:
    """Let compiled code call `function`, keeping its NaNs and its order of arithmetic."""
    return _declare(function, frozenset({"contract"}))


def scalar_kernel(function: Callable[..., Any]) -> Any:
    """A `strict_kernel` that indexes no array of arms, and so never needs bounds checks."""
    _primitives.add(function)
    return strict_kernel(function)


def only_with(field: str) -> Callable[[Any], Any]:
    """Declare a function of a state and a number, that is False if `field` is absent."""

    def declare(function: Any) -> Any:
        def interpreted(s: Any, value: float) -> Any:
            return hasattr(s, field) and function(s, value)

        def compiled(s: Any, value: Any) -> Any:
            return function if field in s.fields else lambda s, value: False

        extending.overload(interpreted, _INNER, strict=False)(compiled)
        _primitives.add(interpreted)
        return interpreted

    return declare


def is_declared(function: Any) -> bool:
    return function in _declared


def is_primitive(function: Any) -> bool:
    """Whether compiled code always calls it as it is."""
    return function in _primitives


def _with_options(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Compile a function that may allocate, with these options of numba's."""
    return numba.jit(function, **_INNER | options | {"_nrt": True, "nopython": True})


def guarded(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a user's function, so that a bad index or a whole number's overflow raises.

    It rounds as Python does.
    """
    pipeline = guarding_compiler() if _KNOWN_NUMBA else compiler.Compiler
    guards = {"boundscheck": True, "pipeline_class": pipeline}
    return _with_options(function, {"fastmath": False} | options | guards)


def allocating(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function as a `kernel` is, except that it may make new arrays."""
    pipeline = compiler_with(InPlaceLower) if _KNOWN_NUMBA else compiler.Compiler
    options = options or {"fastmath": set(_FAST_MATH)}
    return _with_options(function, options | {"pipeline_class": pipeline})


def declared_types(function: Any) -> list[Any]:
    """The signatures that a user gave to ``@numba.njit``, if any."""
    return [] if getattr(function, "_can_compile", True) else function.nopython_signatures


def is_vectorised(thing: Any) -> bool:
    """Whether it is under ``@numba.vectorize``."""
    return isinstance(thing, DUFunc)


def vectorised_like(original: Any, function: Any) -> Any:
    signatures = list(original._dispatcher.overloads) if original._frozen else []
    return numba.vectorize(signatures, identity=original.identity)(function)


def target() -> Any:
    """The system, the CPU and the instructions that numba compiles for."""
    return registry.cpu_target.target_context.codegen().magic_tuple()


def users_overloads() -> list[Any]:
    """The functions that users have put under ``@numba.extending.overload``."""
    return [template._overload_func for template in _users_templates()]


def is_users_stub(function: Any) -> bool:
    """Whether a user's overload stands for it in compiled code."""
    return any(template.key is function for template in _users_templates())


def _users_templates() -> list[Any]:
    known = templates.builtin_registry
    return _among_the_first(len(known.functions) + len(known.attributes))


@cache
def _among_the_first(count: int) -> list[Any]:
    known = templates.builtin_registry.functions + templates.builtin_registry.attributes
    overloads = [each for each in known if hasattr(each, "_overload_func")]
    return [each for each in overloads if is_foreign(each._overload_func)]


class Compiled(NamedTuple):
    function: Callable[..., Any]  # for Python; it does not check its arguments' types
    address: Any  # for `call`


def build(function: Any, signature: tuple[Any, ...], on_disk: bool) -> Compiled:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return Compiled(function, function)
    options = _OURS | {"cache": on_disk, "nogil": True, "fastmath": {"contract"}}
    dispatcher = numba.njit(function, **options)
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    return Compiled(result.entry_point, address)


# States. Compiled code sees one as a pointer to a header, so that however many arrays
# it has, it costs one argument, and code that does not read it need not know its type.


class Fields:
    """Numbers and arrays as attributes. Kernels may change only the arrays' contents.

    Args:
        values: The attributes.
        single: Arrays that are compiled as having one entry if they do, with no loops.
        settable: Floats that `assign` may change, as an exception to the rule.
    """

    __slots__ = (
        "__dict__",
        "_address",
        "_header",
        "_settable",
        "_single",
        "_starts",
        "_type",
    )

    def __init__(
        self,
        values: dict[str, Any],
        single: tuple[str, ...] = (),
        settable: tuple[str, ...] = (),
    ) -> None:
        vars(self).update(values)
        self._single = tuple(name for name in single if values[name].shape == (1,))
        self._settable = settable
        self._type: Any = None
        words = list(map(_words, values.values()))
        self._starts = dict(zip(values, itertools.accumulate(map(len, words), initial=0)))
        self._header = np.frombuffer(bytearray().join(words), "u1")
        self._address = self._header.ctypes.data

    @property
    def _numba_type_(self) -> Any:
        if self._type is None:
            fields = {name: _typeof(value) for name, value in vars(self).items()}
            self._type = _FieldsType(fields, self._single, self._settable)
        return self._type


def _typeof(value: Any) -> Any:
    """`numba.typeof`, which is slow for arrays, and is asked about dozens for every run."""
    if type(value) is not np.ndarray:
        return numba.typeof(value)
    layout = value.dtype, value.ndim, value.flags.num
    if layout not in _array_types:
        _array_types[layout] = numba.typeof(value)
    return _array_types[layout]


def move(fields: Fields, name: str, array: np.ndarray) -> None:
    """Put `array` in the place of one with the same type, shape and strides."""
    vars(fields)[name] = array
    struct.pack_into("q", fields._header.data, fields._starts[name], array.ctypes.data)


def current(fields: Fields, name: str) -> Any:
    """A field as the kernels last left it, or NaN if there is none."""
    if name in fields._settable:
        return struct.unpack_from("d", fields._header.data, fields._starts[name])[0]
    return getattr(fields, name, np.nan)


def _words(value: Any) -> bytes:
    """A number's 8 bytes, or an array's address, shape and strides."""
    if isinstance(value, np.ndarray):
        words = value.ctypes.data, *value.shape, *value.strides
        return struct.pack(f"{len(words)}q", *words)
    return np.array(value).tobytes().ljust(8, b"\0")


class _FieldsType(types.Opaque):
    def __init__(
        self, fields: dict[str, Any], single: tuple[str, ...], settable: tuple[str, ...]
    ) -> None:
        self.fields = fields
        self.single = single
        self.settable = settable
        # numba tells types apart by their names, so the name must say everything.
        listed = ", ".join(f"{name}: {kind}" for name, kind in fields.items())
        super().__init__(f"State({listed}; single={single}; settable={settable})")

    def place(self, builder: Any, header: Any, name: str, word: int, kind: Any) -> Any:
        """A pointer to one of a field's words in the header."""
        before = list(self.fields.values())[: list(self.fields).index(name)]
        start = sum(1 + 2 * getattr(field, "ndim", 0) for field in before)
        address = cgutils.gep_inbounds(builder, header, 8 * (start + word))
        return builder.bitcast(address, kind.as_pointer())


extending.register_model(_FieldsType)(extending.models.OpaqueModel)


@templates.infer_getattr
class _FieldsAttributes(templates.AttributeTemplate):
    key = _FieldsType

    def generic_resolve(self, kind: _FieldsType, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


@extending.unbox(_FieldsType)
def _unbox(kind: _FieldsType, fields: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(fields, "_address")
    header = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(header)


@imputils.lower_getattr_generic(_FieldsType)
def _read(context: Any, builder: Any, kind: _FieldsType, header: Any, name: str) -> Any:
    def word(n: int, content: Any) -> Any:
        model = context.data_model_manager[content]
        value = builder.load(kind.place(builder, header, name, n, model.get_data_type()))
        if name not in kind.settable:
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return model.from_data(builder, value)

    field = kind.fields[name]
    if not isinstance(field, types.Array):
        return word(0, field)
    sizes = [word(1 + n, types.intp) for n in range(2 * field.ndim)]
    if name in kind.single:
        sizes[0] = sizes[0].type(1)
    return context.populate_array(
        context.make_array(field)(context, builder),
        data=word(0, types.CPointer(field.dtype)),
        shape=sizes[: field.ndim],
        strides=sizes[field.ndim :],
        itemsize=context.get_abi_sizeof(context.get_data_type(field.dtype)),
        meminfo=None,
    )._getvalue()


@imputils.lower_setattr_generic(_FieldsType)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    raise errors.TypingError(
        f"s.{name} cannot be assigned to. Change an array in place, as in "
        f"`s.{name}[:] = ...` or `s.{name}[:] *= ...`."
    )


# Single instructions. Each has its meaning in Python, and its LLVM above that.


def _instruction(result: Any, generate: Callable[..., Any]) -> Callable[[Any], Any]:
    def declare(function: Any) -> Any:
        class Typing(templates.AbstractTemplate):
            key = function

            def generic(self, arguments: Any, _: Any) -> Any:
                return result(*map(types.unliteral, arguments))

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return generate(context, builder, signature.args, *values)

        templates.infer_global(function, types.Function(Typing))
        extending.lower_builtin(function, types.VarArg(types.Any))(lower)
        _primitives.add(function)
        return function

    return declare


def _extremum(name: str) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, _: Any, x: Any, y: Any) -> Any:
        kind = ir.FunctionType(x.type, [x.type, x.type])
        function = builder.module.declare_intrinsic(name, [x.type], kind)
        return builder.call(function, [x, y], fastmath=("nnan", "nsz"))

    return generate


@_instruction(types.float64, _extremum("llvm.minnum"))
def vector_min(x: float, y: float) -> float:
    """The smaller of two floats. LLVM can vectorise this, but not numba's `min`."""
    return min(x, y)


@_instruction(types.float64, _extremum("llvm.maxnum"))
def vector_max(x: float, y: float) -> float:
    """The larger of two floats."""
    return max(x, y)


def _reinterpret(target: Any) -> Callable[..., Any]:
    return lambda context, builder, _, value: builder.bitcast(value, target)


@_instruction(types.int64, _reinterpret(ir.IntType(64)))
def bits(x: float) -> np.int64:
    return np.float64(x).view(np.int64)


@_instruction(types.float64, _reinterpret(ir.DoubleType()))
def from_bits(n: int) -> np.float64:
    return np.int64(n).view(np.float64)


def _multiply_add(context: Any, builder: Any, _: Any, x: Any, y: Any, z: Any) -> Any:
    return builder.add(builder.mul(x, y), z)


@_instruction(types.uint64, _multiply_add)
def multiply_add(x: int, y: int, z: int) -> np.uint64:
    """x·y + z modulo 2⁶⁴."""
    return np.uint64((int(x) * int(y) + int(z)) % 2**64)


def _assign(context: Any, builder: Any, kinds: Any, header: Any, *values: Any) -> Any:
    for name, value in zip(kinds[0].settable, values, strict=True):
        builder.store(value, kinds[0].place(builder, header, name, 0, value.type))
    return context.get_dummy_value()


@_instruction(types.none, _assign)
def assign(s: Any, *values: float) -> None:
    """Give the state's settable numbers these values, in order."""
    vars(s).update(zip(s._settable, values, strict=True))


def _read_only_signature(kind: _FieldsType) -> Any:
    fields = {
        name: field.copy(readonly=field.dtype != types.uint64 or not field.mutable)
        for name, field in kind.fields.items()
        if isinstance(field, types.Array)
    }
    return _FieldsType(kind.fields | fields, kind.single, ())(kind)


@_instruction(_read_only_signature, lambda context, builder, _, header: header)
def read_only(s: Any) -> Any:
    """The same state, for a kernel that must not change it. One that does will not compile.

    A random stream, which is an array of uint64, can still be drawn from.
    """
    return s


def _call(context: Any, builder: Any, kinds: Any, address: Any, *values: Any) -> Any:
    convention, signature = context.call_conv, (types.int64, kinds[1:])
    pointer = convention.get_function_type(*signature).as_pointer()
    function = builder.inttoptr(address, pointer)
    status, result = convention.call_function(builder, function, *signature, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


@_instruction(types.int64, _call)
def call(address: Any, *arguments: Any) -> int:
    """Call a function that was compiled apart and returns an int. It may raise."""
    return address(*arguments)
