"""Waits for the engine's calls, and keeps warm sessions for them."""

import logging
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import CompileError, InputError, warn
from .lib import _engine

Answer = TypeVar("Answer")
Progress = bool | Callable[[float, float | None], object] | None

_log = logging.getLogger("manypaths")
_idle_sessions: list[_engine.Session] = []
_under_way: set["_engine.Call[Any]"] = set()
_forked_while_busy = False


def _after_fork() -> None:
    global _forked_while_busy
    _forked_while_busy |= bool(_under_way)
    _idle_sessions.clear()


os.register_at_fork(after_in_child=_after_fork)


def refusal(error: _engine.Refusal) -> InputError:
    message, details, is_of_compiler = error.args
    if is_of_compiler:
        return CompileError(f"{message}\n\n{details}".rstrip())
    return InputError(f"{message}\n{details}".rstrip())


def _make_bar(progress: bool | None) -> Any:
    from tqdm import tqdm

    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    hidden = not (is_watched if progress is None else progress)
    return tqdm(unit=" path-steps", unit_scale=True, delay=1, leave=False, disable=hidden)


def _follow(call: "_engine.Call[Any]", progress: Progress) -> None:
    bar = None if callable(progress) or progress is False else _make_bar(progress)
    try:
        while not call.wait(0.1):
            _, settled, total = call.progress()
            if callable(progress):
                progress(settled, total or None)
            elif bar is not None:
                bar.total = total or None
                bar.update(settled - bar.n)
    finally:
        if bar is not None:
            bar.close()


def _forget_ended_calls() -> None:
    _under_way.difference_update([call for call in list(_under_way) if call.wait(0)])


def finish(
    begin: Callable[[], "_engine.Call[Answer]"], progress: Progress = False, quiet: bool = False
) -> Answer:
    """Begin a call and wait for its answer. An exception on the way, as from Ctrl-C, stops it."""
    if _forked_while_busy:
        raise RuntimeError(
            "this process was forked while manypaths was at work on another thread, whose locks it "
            "can never get; start processes by 'spawn', or fork between runs"
        )
    call = begin()
    try:
        _under_way.add(call)
        if not call.wait(0.1):
            _follow(call, progress)
    except BaseException:
        # Work that cannot stop, such as a compiler's, is left to end by itself.
        call.stop()
        call.wait(1.2)
        raise
    finally:
        _forget_ended_calls()
    for kind, text in call.take_messages():
        if kind == "note":
            _log.info("%s", text)
        elif kind == "advice":
            _log.log(logging.INFO if quiet else logging.WARNING, "%s", text)
        elif kind == "alert":
            warn("lost_work", text)
        elif text and not quiet:
            warn("compiler", text)
    try:
        return call.answer()
    except _engine.Refusal as error:
        raise refusal(error) from None


def in_session(
    begin: Callable[[_engine.Session], "_engine.Call[Answer]"],
    progress: Progress = False,
    quiet: bool = False,
) -> Answer:
    """Make a call in a session that no other thread is using."""
    try:
        session = _idle_sessions.pop()
    except IndexError:
        session = _engine.new_session()
    try:
        return finish(lambda: begin(session), progress, quiet)
    finally:
        # After an interrupt, the session may still be at work.
        if sys.exc_info()[0] is not KeyboardInterrupt or not _under_way:
            _idle_sessions.append(session)
