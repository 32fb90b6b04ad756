"""Keep a user's kernel from parting from Python and NumPy where numba would let it.

In numba, ``t ** -1`` and ``t % 0`` are 0, and ``t ** 4`` wraps round from t = 55,109 on.
"""

import math
import operator
from functools import cache
from typing import Any

import numpy as np
from numba import extending, types
from numba.core import errors, ir

from .assigned import AssignedLower
from .lowering import InPlaceLower, compiler_with

_WHOLE = types.Integer, types.Boolean
_OVERFLOW = (
    "A whole number in a kernel has passed 2⁶³, the most that "
    "compiled code can hold: use floats, as in `float(t) ** 4`."
)
_NEGATIVE_POWER = (
    "A kernel takes a negative power of a whole number, which compiled code rounds to 0: "
    "use a float, as in `t ** -1.0` or `2.0 ** -n`."
)
_BY_ZERO = "A kernel divides a whole number by 0, with `//` or `%`."
_WHOLE_LIST = (
    "A kernel stores a fraction in a list of whole numbers, which compiled code rounds "
    "down: start the list with floats, as in `[0.0] * k`."
)
_WHOLE_CLIP = (
    "`x.clip` of whole numbers gives whole numbers in compiled code, even if a bound is a "
    "float: use `np.clip`."
)
_BELOW_ZERO = (
    "A kernel takes an unsigned number below 0, where it wraps round. In compiled code "
    "`int(x)` stays unsigned: use `np.int64(x)` or `float(x)`."
)


def _check_rounding(x: float) -> None:
    if not abs(x) < 2.0**63:
        raise ValueError(_OVERFLOW)


def _check_difference(x: int, y: int) -> None:
    if x < y:
        raise ValueError(_BELOW_ZERO)


def _check_negation(x: int) -> None:
    if x:
        raise ValueError(_BELOW_ZERO)


def _check_divisor(x: int, y: int) -> None:
    if y == 0:
        raise ValueError(_BY_ZERO)


def _check_product(x: int, y: int) -> None:
    if abs(float(x) * y) >= 2.0**63:
        raise ValueError(_OVERFLOW)


def _check_power(x: int, y: int) -> None:
    if y < 0 and abs(x) != 1:
        raise ValueError(_NEGATIVE_POWER)
    if abs(float(x)) ** y >= 2.0**63:
        raise ValueError(_OVERFLOW)


def _check_exponents(y: Any) -> None:
    if np.any(y < 0):
        raise ValueError(_NEGATIVE_POWER)


def _check_shift(x: int, y: int) -> None:
    if abs(x) * 2.0**y >= 2.0**63:
        raise ValueError(_OVERFLOW)


def _entry(kind: Any) -> Any:
    """The type of an array's or a list's entries. A number's is its own."""
    return getattr(kind, "dtype", kind)


def _holds(kind: Any, numbers: Any) -> bool:
    """Whether it is such a number, or an array or a list of them."""
    return isinstance(_entry(kind), numbers)


def clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    """Stands for `np.clip`, which in numba keeps whole numbers whole whatever the bounds."""
    return np.clip(a, a_min, a_max, out)


@extending.overload(clip, strict=False)
def _compiled_clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    def in_floats(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
        return np.clip(a * 1.0, a_min, a_max, out)

    has_float = _holds(a_min, types.Float) or _holds(a_max, types.Float)
    return in_floats if has_float and _holds(a, _WHOLE) else clip


def _by_a_new_array(function: Any, inputs: int) -> Any:
    """`function` with its `out`, which numba would fill while it still reads the inputs."""

    def unary(x: Any, out: Any) -> Any:
        out[...] = function(x)
        return out

    def binary(x: Any, y: Any, out: Any) -> Any:
        out[...] = function(x, y)
        return out

    return unary if inputs == 1 else binary


@cache
def guarding_compiler() -> Any:
    """A compiler that checks each of these operations on whole numbers before it is done."""
    differences = operator.sub, operator.isub
    shifts = operator.lshift, operator.ilshift
    roundings = int, round, math.floor, math.ceil
    products = operator.mul, operator.imul
    powers = operator.pow, operator.ipow, pow, np.power
    divisions = operator.floordiv, operator.ifloordiv, operator.mod, operator.imod
    whole, unsigned, real = types.int64, types.uint64, types.float64
    # By the kind of result, then the operation: the check, and the types of its operands.
    checks: dict[Any, dict[Any, Any]] = {
        "signed": {
            **dict.fromkeys(products, (_check_product, whole, whole)),
            **dict.fromkeys(powers, (_check_power, whole, whole)),
            **dict.fromkeys(shifts, (_check_shift, whole, whole)),
            **dict.fromkeys(divisions, (_check_divisor, whole, whole)),
            **dict.fromkeys(roundings, (_check_rounding, real)),
        },
        "unsigned": {
            **dict.fromkeys(differences, (_check_difference, unsigned, unsigned)),
            operator.neg: (_check_negation, unsigned),
        },
    }

    class Lower(AssignedLower, InPlaceLower):
        def check(self, result: Any, operation: Any, operands: Any) -> None:
            if not isinstance(result, types.Integer):
                return
            by_operation = checks["signed" if result in types.signed_domain else "unsigned"]
            check, *kinds = by_operation.get(operation, [None])
            are_numbers = all(
                isinstance(self.typeof(x.name), types.Number) for x in operands
            )
            if check and are_numbers and len(kinds) == len(operands):
                self.run(check, kinds, list(map(self._cast_var, operands, kinds)))

        def run(self, check: Any, kinds: Any, values: Any) -> None:
            self.context.compile_internal(self.builder, check, types.void(*kinds), values)

        def lower_inst(self, step: Any) -> Any:
            if isinstance(step, (ir.SetItem, ir.StaticSetItem)):
                self.check_list(step.target, step.value)
                if self.typeof(step.value.name) == real:  # NumPy refuses inf and NaN here
                    self.check(_entry(self.typeof(step.target.name)), int, [step.value])
            return super().lower_inst(step)

        def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
            self.check(result, operation, (expression.lhs, expression.rhs))
            return super().lower_binop(result, expression, operation)

        def lower_expr(self, result: Any, expression: Any) -> Any:
            if expression.op == "unary":
                self.check(result, expression.fn, [expression.value])
            if expression.op == "inplace_binop":
                self.check_list(expression.lhs, expression.rhs)
            if expression.op == "arrayexpr":
                self.check_arrays(expression.expr)
            return super().lower_expr(result, expression)

        def check_arrays(self, tree: Any) -> Any:
            """Check the powers in a formula of arrays. Return the type of its entries."""
            if isinstance(tree, ir.Var):
                return _entry(self.typeof(tree.name))
            typing = self.context.typing_context
            if isinstance(tree, ir.Const):
                return typing.resolve_value_type(tree.value)
            operation, operands = tree
            kinds = tuple(map(self.check_arrays, operands))
            if operation in powers and all(isinstance(kind, _WHOLE) for kind in kinds):
                self.check_exponent(operands[1], kinds[1])
            return typing.resolve_function_type(operation, kinds, {}).return_type

        def check_exponent(self, y: Any, entry: Any) -> None:
            if isinstance(y, ir.Const):
                if y.value < 0:
                    raise errors.TypingError(_NEGATIVE_POWER, self.loc)
            elif isinstance(y, ir.Var) and isinstance(self.typeof(y.name), types.Integer):
                two = self.context.get_constant(whole, 2)
                self.run(_check_power, [whole, whole], [two, self._cast_var(y, whole)])
            elif isinstance(y, ir.Var):
                self.run(_check_exponents, [self.typeof(y.name)], [self.loadvar(y.name)])
            else:  # a formula, which numba would not work out by itself
                formula = ir.Expr("arrayexpr", self.loc, expr=y)
                kinds = [self.typeof(x.name) for x in formula.list_vars()]
                ndim = max(getattr(kind, "ndim", 0) for kind in kinds)
                formula.ty = kind = types.Array(entry, ndim, "C")
                exponents = super().lower_expr(kind, formula)
                self.run(_check_exponents, [kind], [exponents])
                self.decref(kind, exponents)

        def check_list(self, target: Any, value: Any) -> None:
            kind = self.typeof(target.name)
            is_whole_list = isinstance(kind, types.List) and _holds(kind, _WHOLE)
            if is_whole_list and _holds(self.typeof(value.name), types.Float):
                raise errors.TypingError(_WHOLE_LIST, self.loc)

        def lower_call(self, result: Any, expression: Any) -> Any:
            function = getattr(self.typeof(expression.func.name), "typing_key", None)
            self.check(result, function, expression.args)
            if function == (types.Array, "clip") and _holds(result, _WHOLE):
                bounds = (self.typeof(x.name) for x in expression.list_vars())
                if any(_holds(kind, types.Float) for kind in bounds):
                    raise errors.TypingError(_WHOLE_CLIP, self.loc)
            is_array = isinstance(result, types.Array)
            inputs = 2 if function is np.dot else getattr(function, "nin", 0)
            names = [x.name for x in expression.args]
            names += [x.name for keyword, x in expression.kws if keyword == "out"]
            if inputs in (1, 2) and len(names) == inputs + 1 and is_array:
                return self.context.compile_internal(
                    self.builder,
                    _by_a_new_array(function, inputs),
                    result(*map(self.typeof, names)),
                    list(map(self.loadvar, names)),
                )
            return super().lower_call(result, expression)

    return compiler_with(Lower)
