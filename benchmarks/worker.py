"""Calling a function in another process, which may be another Python and may crash.

This module needs only the standard library, so that any Python can run it.
"""

import importlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple


class Timed(NamedTuple):
    """An answer with the seconds that count for it. Work that was stopped has no answer."""

    answer: Any
    seconds: float
    finished: bool = True


class Worker:
    """A process that stays for further calls, and is started again after it has died."""

    def __init__(self, python=sys.executable):
        self._python, self._process = python, None

    def call(self, function, *arguments, patience):
        """Call "module.function" of `benchmarks`, and time it without its imports.

        The time is the less of CPU time and wall time, so neither a busy machine nor threads count
        against a peer.
        Arguments and answers travel as JSON. The process is ended after `patience` seconds, and
        the result is then not `finished`. If it ends in any other way, that is a
        `ChildProcessError`.
        """
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        program, top = [self._python, "-m", __name__], Path(__file__).parents[1]
        self._process = self._process or subprocess.Popen(program, cwd=top, **pipes)
        request = json.dumps([function, arguments, patience], default=_plain)
        print(request, file=self._process.stdin, flush=True)
        began, before = self._process.stdout.readline(), children_time()
        if reply := self._process.stdout.readline():
            return Timed(*json.loads(reply))
        if (status := self.close()) == -signal.SIGALRM:
            return Timed(None, min(children_time() - before - float(began), patience), False)
        raise ChildProcessError(f"{function} ended with status {status}")

    def close(self):
        """Let the process end, and return its exit status."""
        process, self._process = self._process, None
        process.communicate()
        return process.returncode


def children_time():
    """The CPU seconds of this process's finished children."""
    spent = resource.getrusage(resource.RUSAGE_CHILDREN)
    return spent.ru_utime + spent.ru_stime


def _plain(value):
    """An array or a path, as JSON can hold it."""
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def serve():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # so that what a library prints is not taken for a reply
    for request in sys.stdin:
        function, arguments, patience = json.loads(request)
        module, name = f"benchmarks.{function}".rsplit(".", 1)
        work = getattr(importlib.import_module(module), name)
        print(time.process_time() + children_time(), file=replies, flush=True)
        signal.setitimer(signal.ITIMER_REAL, patience)  # a CPU timer would coarsen the CPU clock
        cpu, wall = time.process_time(), time.perf_counter()
        answer = work(*arguments)
        seconds = min(time.process_time() - cpu, time.perf_counter() - wall)
        timed = answer if hasattr(answer, "seconds") else (answer, seconds)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(timed, default=_plain), file=replies, flush=True)


if __name__ == "__main__":
    serve()
