"""Stop a kernel that reads a variable with no value, as Python does. numba would read 0."""

from typing import Any

from numba.core import cgutils, ir, lowering

_UNASSIGNED = (
    "A kernel reads `{}` before it has a value. Its variables last for one call: keep what "
    "must last longer in an array of `s`."
)


class AssignedLower(lowering.Lower):
    """Keeps a flag for each variable that some path leaves without a value."""

    def pre_lower(self) -> None:
        super().pre_lower()
        steps = (step for block in self.blocks.values() for step in block.body)
        blanks = {step.target.unversioned_name for step in steps if _is_blank(step)}
        self.flags_by_name = {
            name: cgutils.alloca_once(self.builder, cgutils.bool_t)
            for name in sorted(blanks)
            if name.isidentifier() and not self.generator_info  # `yield` loses the flags
        }

    def lower_inst(self, step: Any) -> Any:
        flags, builder = self.flags_by_name, self.builder
        if flags and not _is_bookkeeping(step):
            target = step.target if isinstance(step, ir.Assign) else None
            read = {x.unversioned_name for x in step.list_vars() if x is not target}
            for name in sorted(read & flags.keys()):
                with builder.if_then(builder.not_(builder.load(flags[name]))):
                    self.return_exception(ValueError, (_UNASSIGNED.format(name),))
            if target and target.unversioned_name in flags:
                builder.store(cgutils.true_bit, flags[target.unversioned_name])
        return super().lower_inst(step)


def _is_blank(step: Any) -> bool:
    is_formula = isinstance(step, ir.Assign) and isinstance(step.value, ir.Expr)
    return is_formula and step.value.op == "null"


def _is_bookkeeping(step: Any) -> bool:
    """Whether it only joins two paths' versions of a variable, or sets one aside."""
    if isinstance(step, ir.Assign) and isinstance(step.value, ir.Var):
        is_join = step.value.unversioned_name == step.target.unversioned_name
        return is_join or step.target.is_temp
    return isinstance(step, ir.Del) or _is_blank(step)
