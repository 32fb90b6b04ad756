"""Stop a user's kernel where numba's whole numbers would part from Python's.

In numba, ``t ** -1`` is 0, and ``t ** 4`` wraps round from t = 55,109 on.
"""

import operator
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, lowering, typed_passes

_OVERFLOW = (
    "A product or a power of whole numbers in a kernel has passed 2⁶³, the most that "
    "compiled code can hold: use floats, as in `float(t) ** 4`."
)
_NEGATIVE_POWER = (
    "A kernel takes a negative power of a whole number, which compiled code rounds to 0: "
    "use a float, as in `t ** -1.0` or `2.0 ** -n`."
)


def _check_product(x: int, y: int) -> None:
    if abs(float(x) * y) >= 2.0**63:
        raise ValueError(_OVERFLOW)


def _check_power(x: int, y: int) -> None:
    if y < 0 and abs(x) != 1:
        raise ValueError(_NEGATIVE_POWER)
    if abs(float(x)) ** y >= 2.0**63:
        raise ValueError(_OVERFLOW)


@cache
def guarding_compiler() -> Any:
    """A compiler that checks each product and power of whole numbers before it is taken."""
    checks = {
        operator.mul: _check_product,
        operator.imul: _check_product,
        operator.pow: _check_power,
        operator.ipow: _check_power,
    }
    signature = types.void(types.int64, types.int64)

    class Lower(lowering.Lower):
        def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
            if operation in checks and result == types.int64:
                operands = [
                    self._cast_var(operand, types.int64)
                    for operand in (expression.lhs, expression.rhs)
                ]
                check = checks[operation]
                self.context.compile_internal(self.builder, check, signature, operands)
            return super().lower_binop(result, expression, operation)

    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class GuardedLowering(typed_passes.NativeLowering):
        _name = "bandits_guarded_lowering"
        lowering_class = Lower

    class GuardingCompiler(compiler.Compiler):
        def define_pipelines(self) -> Any:
            (pipeline,) = super().define_pipelines()
            pipeline.passes = [
                (GuardedLowering if each is typed_passes.NativeLowering else each, name)
                for each, name in pipeline.passes
            ]
            pipeline.finalize()
            return [pipeline]

    return GuardingCompiler
