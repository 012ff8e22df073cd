"""Whole-program compilation for kernels.

Numba optimises every function together with all that it calls, and makes machine code for the lot, at
each level of the call tree. Here an inner kernel stops at LLVM's IR, and the entry point does the rest once.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary

from hewer._jit.frontend import QuickCompiler


class _Part(JITCodeLibrary):
    """One function's IR, and a list of the libraries that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Whole(_Part):
    def finalize(self) -> None:
        module = self._final_module
        exported = {function.name for function in module.functions if not function.is_declaration}
        # A list that grows as it is read, so that the order of linking is the same in every process.
        needed = list(dict.fromkeys(self._linking_libraries))
        for library in needed:
            if type(library) is _Part:
                module.link_in(library._final_module, preserve=True)
                needed += [other for other in dict.fromkeys(library._linking_libraries) if other not in needed]
        for library in needed:
            if type(library) is not _Part:
                module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in exported:
                function.linkage = llvm.Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        module.verify()
        self._finalize_final_module()


class PartCompiler(QuickCompiler):
    """Compiles a kernel that only other kernels call."""

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = _Part(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        # With no machine code to stand for the kernel, its library is the key that callers look it up by.
        result = super().compile_extra(function)._replace(entry_point=state.library)
        result.target_context.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class WholeCompiler(QuickCompiler):
    """Compiles an entry point, with every kernel under it."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
