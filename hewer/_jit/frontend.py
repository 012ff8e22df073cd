"""A shorter way through Numba's front end, which is written in Python and takes most of a compile.

It leaves out the passes that kernels have no use for, and remembers what Numba would work out again for every `+`.
It works on copies of Numba's contexts, so a user's own functions are compiled as they always were.
"""

import copy
import operator
from functools import cache
from types import CodeType
from typing import Any

from numba import types
from numba.core import typed_passes, untyped_passes
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.cpu import CPUContext
from numba.core.lowering import Lower
from numba.core.typing import Context
from numba.core.utils import BINOPS_TO_OPERATORS, INPLACE_BINOPS_TO_OPERATORS

_ARITHMETIC = {*BINOPS_TO_OPERATORS.values(), *INPLACE_BINOPS_TO_OPERATORS.values(), operator.neg, min, max, abs}
_POWERS = (operator.pow, operator.ipow)
_LARGE = 400
"""The instructions, before any are optimised away, past which a call costs little beside a function's own work."""
_SCALARS = (types.Number, types.Boolean)
_signatures: dict[tuple[Any, ...], Any] = {}
_implementations: dict[tuple[Any, ...], Any] = {}


class _Typing(Context):
    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        if kws or isinstance(function, types.Dispatcher) or any(isinstance(arg, slice) for arg in args):
            return super().resolve_function_type(function, args, kws)
        called = function.typing_key if isinstance(function, types.Function) else function
        if called in _ARITHMETIC and all(isinstance(arg, _SCALARS) for arg in args):
            args = tuple(map(types.unliteral, args))  # `x + 1` and `x + 2` have one answer
        key = (function, *args)
        if _signatures.get(key) is None:
            _signatures[key] = super().resolve_function_type(function, args, kws)
        return _signatures[key]


class _Target(CPUContext):
    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        key = (function, signature)
        if key not in _implementations:
            _implementations[key] = super().get_function(function, signature, _firstcall)
        bound = object.__new__(type(_implementations[key]))
        bound.__dict__.update(vars(_implementations[key]), _context=self)
        return bound


class _Lower(Lower):
    def post_lower(self) -> None:
        super().post_lower()
        # LLVM inlines any function that has one caller, and then optimises it again at each level above.
        if not self.flags.forceinline and sum(len(block.instructions) for block in self.function.blocks) > _LARGE:
            self.function.attributes.add("noinline")

    def lower_block(self, block: Any) -> None:
        self.pre_block(block)
        # Numba words an error in advance for each instruction. This words one if it is needed.
        for instruction in block.body:
            self.loc = instruction.loc
            try:
                self.lower_inst(instruction)
            except Exception as error:
                error.add_note(f"in a kernel, at {instruction.loc}")
                raise
        self.post_block(block)

    def lower_getitem(self, result: Any, expression: Any, value: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(result, expression, value, index, self._from_the_start(index, signature))

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(target, index, value, self._from_the_start(index, signature))

    def _from_the_start(self, index: Any, signature: Any) -> Any:
        """Makes an array's index unsigned, in the world's kernels. Testing for a negative one slows every read.

        They never count from the end, but by a constant. The tests that check bounds would refuse one that did.
        """
        if not self.fndesc.modname.startswith("hewer.world."):
            return signature
        array, kind, *rest = signature.args
        parts = kind.types if isinstance(kind, types.Tuple | types.UniTuple) else (kind,)
        is_whole = all(isinstance(part, types.Integer) for part in parts)
        if not (isinstance(array, types.Array) and is_whole) or isinstance(self.typeof(index.name), types.Literal):
            return signature
        unsigned = types.UniTuple(types.uintp, len(parts)) if isinstance(kind, types.BaseTuple) else types.uintp
        return signature.replace(args=(array, unsigned, *rest))

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        if operation in _POWERS or not all(isinstance(arg, _SCALARS) for arg in signature.args):
            return super().lower_binop(result, expression, operation)
        # Only a power has special code for a constant, which Numba would look for in three ways.
        operands = []
        for variable, wanted in zip((expression.lhs, expression.rhs), signature.args, strict=True):
            operands.append(self._cast_var(variable, wanted))
        typing = self.context.typing_context
        function = _function_type(typing, operation)
        exact = typing.resolve_function_type(function, signature.args, {})
        value = self.context.get_function(function, exact)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "hewer_lowering"
    lowering_class = _Lower


# Without reference counts nothing has to be freed, so no pass works out where each variable dies.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class _Arguments(tuple[Any, ...]):
    def __repr__(self) -> str:
        return "(...)"  # Numba spells the types out before every pass, and a world's takes pages


@cache
def _function_type(context: Context, function: Any) -> Any:
    return context.resolve_value_type(function)


@cache
def _typing(original: Context) -> Context:
    context = copy.copy(original)
    context.__class__ = _Typing
    return context


class QuickCompiler(Compiler):
    """Compiles a kernel as Numba's own compiler would, but sooner."""

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.typingctx = _typing(state.typingctx)
        state.targetctx.__class__ = _Target  # it is already this function's own copy
        state.targetctx.typing_context = state.typingctx
        state.args = _Arguments(state.args)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[PassManager]:
        inner_functions = any(isinstance(constant, CodeType) for constant in self.state.func_id.code.co_consts)
        if inner_functions or self.state.flags.nrt:
            return super().define_pipelines()
        passes = PassManager("kernel")
        for one in _PASSES:
            passes.add_pass(one)
        passes.finalize()
        return [passes]
