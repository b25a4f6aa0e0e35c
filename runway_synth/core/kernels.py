"""The decorators that compile kernels. Only it and `references` import Numba.

It uses private parts of Numba, which is why setup.cfg bounds its version: the `_nrt` option, the
cache folder's setting, and `trailing_zeros`.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock, Timeout
from numba.core import event
from numba.cpython.unsafe import numbers

Function = TypeVar("Function", bound=Callable[..., Any])


trailing_zeros: Callable[[int], int] = numbers.trailing_zeros

_PACKAGE = Path(__file__).parents[1]
_NEVER_COMPILED = ("runway_synth.recipe", "runway_synth.labels", "runway_synth.core.random_streams")
# Kernels never allocate, so reference counting (_nrt) would only slow their calls down.
# A C wrapper, which nothing here calls, would compile each function a second time.
_OPTIONS: dict[str, Any] = {
    "fastmath": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


@cache
def _source_digest(module: str) -> str:
    """Hash a module together with every module of this package that it imports."""
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    if path.is_dir():
        return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(path.glob("*.py"))))).hexdigest()
    source = path.with_suffix(".py").read_bytes()
    imported = re.findall(rb"^from (runway_synth\.[\w.]+) import", source, re.MULTILINE)
    names = (name.decode() for name in imported)
    digests = "".join(
        _source_digest(name) for name in names if not name.startswith(_NEVER_COMPILED)
    )
    return hashlib.sha256(source + digests.encode()).hexdigest()[:16]


@cache
def _is_writable(folder: str) -> bool:
    with suppress(OSError):
        Path(folder).mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _cache_root() -> str:
    return os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("runway-synth")


@cache
def _announce_compiling() -> FileLock:
    """Whoever holds the lock has said it for all workers. The cache keeps the lock alive."""
    lock = FileLock(f"{_cache_root()}/compiling.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return lock
    except OSError:  # Without a cache folder, each process compiles anew and says so.
        pass
    # It starts a new line, as a progress bar may stand on this one.
    print("\nCompiling the renderer for this machine. That takes up to a minute.", file=sys.stderr)
    return lock


class _CompileNotice(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("runway_synth.render"):
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code for the user.

    Numba notices edits to a kernel's own file only, so the cache folder is named after
    everything that the kernel can inline.
    """
    root = _cache_root()
    if not _is_writable(root):  # Numba's own choice of folder could serve stale code.
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, f"{root}/{_source_digest(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = previous


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    # Left unsaid, forceinline would be inherited from an `inline` caller.
    return cast(Function, numba.extending.register_jitable(forceinline=False, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper that is merged into its callers, so that their loops can vectorise."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))
