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


class _Deferred(Compiler):
    """Leaves a function to be optimised once, inside its kernel, and not again at each level of calls.

    That halves the time to compile. If a later Numba renames the method, only that gain is lost.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self.state.targetctx.codegen().create_library("deferred")
        self.state.library._optimize_final_module = lambda: None


OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINE = OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _Deferred, "forceinline": True}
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
    return numba.njit(**INLINE | {"forceinline": False})(function)  # left unsaid, it would be the caller's


def inline(function: Function) -> Function:
    """Compile a short function that only compiled code calls, and merge it into each caller."""
    return numba.njit(**INLINE)(function)


def expand(function: Function) -> Function:
    """Paste a function into its compiled callers before they are typed. Only such a one may return a view."""
    return numba.njit(**OPTIONS, inline="always")(function)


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
