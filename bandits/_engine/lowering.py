"""The compiler of every kernel, checked or not: numba's, with arithmetic in place mended.

In numba, ``x -= x[0]`` changes the first row before it takes that row from the others,
and ``x += y`` takes a y of any size.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import extending, types
from numba.core import compiler, compiler_machinery, errors, lowering, typed_passes


@extending.register_jitable
def _extent(x: Any) -> tuple[int, int]:
    """The addresses between which an array lies."""
    low = high = np.int64(x.ctypes.data)
    for axis in range(x.ndim):
        reach = (x.shape[axis] - 1) * x.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return low, high  # type: ignore[return-value]


def _on_old_values(operation: Any) -> Any:
    def in_place(x: Any, y: Any) -> Any:
        for back in range(1, y.ndim + 1):
            if y.shape[-back] != 1 and y.shape[-back] != x.shape[-back]:
                raise ValueError("In a kernel, `+=` or the like meets arrays of two sizes.")
        (x_low, x_high), (y_low, y_high) = _extent(x), _extent(y)
        if x_low <= y_high and y_low <= x_high:
            return operation(x, y.copy())
        return operation(x, y)

    return in_place


class InPlaceLower(lowering.Lower):
    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "inplace_binop" and isinstance(result, types.Array):
            operands = expression.lhs.name, expression.rhs.name
            kinds = list(map(self.typeof, operands))
            if getattr(kinds[1], "ndim", 0) and kinds[0] == result and result.ndim:
                if not self.context.enable_nrt:
                    raise errors.TypingError("only `jit.allocating` can copy an operand")
                values = list(map(self.loadvar, operands))
                return self.context.compile_internal(
                    self.builder, _on_old_values(expression.fn), result(*kinds), values
                )
        return super().lower_expr(result, expression)


@cache
def compiler_with(lower: Any) -> Any:
    """numba's compiler, with this class to turn each step into machine code."""

    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name = f"bandits_{lower.__name__}"
        lowering_class = lower

    class Compiler(compiler.Compiler):
        def define_pipelines(self) -> Any:
            (pipeline,) = super().define_pipelines()
            pipeline.passes = [
                (Lowering if each is typed_passes.NativeLowering else each, name)
                for each, name in pipeline.passes
            ]
            pipeline.finalize()
            return [pipeline]

    return Compiler
