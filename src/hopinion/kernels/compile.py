"""The decorators that every compiled function uses.

Python allocates and validates; compiled code only reads and writes the arrays that it is handed. It is
built without Numba's reference counting (`_nrt=False`), so it cannot allocate, and array views cost nothing.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding as llvm
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptimiseOnce(Compiler):
    """Optimises a helper once, inside each kernel that uses it, and not again at each level of calls.

    That halves the compile time. It replaces a private method; if Numba renames that, only the gain is lost.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        library = self.state.library = self.state.targetctx.codegen().create_library("hopinion")
        library.enable_object_caching()
        is_helper = self.state.flags.no_cpython_wrapper

        def optimise() -> None:
            if is_helper:
                return
            for function in library._final_module.functions:
                if function.linkage == llvm.Linkage.linkonce_odr and "hopinion" in function.name:
                    function.linkage = "internal"  # or the call would go to the helper's unoptimised copy
            type(library)._optimize_final_module(library)

        library._optimize_final_module = optimise


OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": _OptimiseOnce,
}
INLINE = OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is kept on disk where possible."""
    # Numba's cache watches only the function's own file. Its file name comes from the qualified name, so a
    # digest there makes it notice edits to the helpers in other files too.
    function.__qualname__ += "_" + _digest(function.__module__)
    compiled = numba.njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write: compile in each process instead
        compiled.enable_caching()
    return compiled


def helper(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return _once_for_all_constants(numba.njit(**INLINE | {"forceinline": False})(function))  # else inherited


def inline(function: Function) -> Function:
    """Compile a short function that only compiled code calls, and merge it into each caller."""
    return _once_for_all_constants(numba.njit(**INLINE)(function))


def expand(function: Function) -> Function:
    """Paste a function into its compiled callers before they are typed. Only such a one may return a view."""
    return numba.njit(**OPTIONS, inline="always")(function)


def _once_for_all_constants(compiled: Any) -> Any:
    """Numba would compile the function again for each constant that it is called with."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
    return compiled


@cache
def _digest(module: str) -> str:
    """Covers all that a kernel may use: `kernels`, and the subpackage in which it stands."""
    # With the processor in the name, the unlike nodes of a cluster never write to one another's files.
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    digest = hashlib.sha256(repr((processor, numba.config.BOUNDSCHECK)).encode())
    for folder in sorted({"kernels", *module.split(".")[1:2]}):
        for path in sorted((_PACKAGE / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
