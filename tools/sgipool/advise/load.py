# SPDX-License-Identifier: GPL-2.0
"""Run the user's command, and take signals only while waiting for it.

The signals are blocked for as long as tracing is changed, so none can cut short the
making or the undoing of a change.
"""

import os
import signal
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Iterator, Optional

ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1,
          signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU, signal.SIGVTALRM, signal.SIGPROF,
          signal.SIGIO, signal.SIGPWR, *range(signal.SIGRTMIN, signal.SIGRTMAX + 1)}
# Those that we were started to ignore, as by nohup, stay ignored.
SIGNALS = {number for number in ENDING if signal.getsignal(number) != signal.SIG_IGN}
GRACE_SECONDS = 2


@contextmanager
def signals_held() -> Iterator[None]:
    """Block the signals. One that is still pending at the end then ends the program."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if signal.SIGINT in SIGNALS:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {*SIGNALS, signal.SIGCHLD})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def interrupted() -> bool:
    return bool(signal.sigpending() & SIGNALS)


def family(pid: int) -> list[int]:
    """Return a process and its descendants."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parent = int(stat.read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    members = [pid]
    for member in members:
        members.extend(children.get(member, []))
    return members


def kill(pidfd: int, number: int) -> None:
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(pidfd, number)


def stop(child: int) -> None:
    """Ask the command and its descendants to end, and kill those that outlast it."""
    with ExitStack() as finish:
        finish.callback(os.waitpid, child, 0)
        for pid in family(child):
            with suppress(ProcessLookupError):
                pidfd = os.pidfd_open(pid)
                finish.callback(os.close, pidfd)
                finish.callback(kill, pidfd, signal.SIGKILL)
                kill(pidfd, signal.SIGTERM)
        signal.sigtimedwait({signal.SIGCHLD}, GRACE_SECONDS)


def run(command: list[str]) -> Optional[int]:
    """Wait for the command, if any, or a signal. Return its exit status if it ended by itself."""
    if not command:
        print("sgipool-advise: watching; press Ctrl-C for the report", file=sys.stderr)
        signal.sigwait(SIGNALS)
        return None
    child = os.posix_spawnp(command[0], command, os.environ, setsigmask=(),
                            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    while signal.sigwait({*SIGNALS, signal.SIGCHLD}) == signal.SIGCHLD:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
    stop(child)
    return None
