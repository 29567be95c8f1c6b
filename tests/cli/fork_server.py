"""Start `r2mkl` many times for the price of one import, and do each run some harm.

Each line of input is a JSON list of runs to start together, and gets a line of their outcomes.
"""

import json
import os
import resource
import signal
import sys
import threading
import traceback
from itertools import count

from r2mkl.cli.main import main

FILE_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"}


def run(folder, arguments, most_bytes=None, signal_name=None, at=None, delay=0, mark=""):
    """Send the signal `delay` seconds after use number `at` of a file whose name has `mark`."""
    os.chdir(folder)
    os.environ["R2MKL_CACHE"] = "cache"
    numbers = count()

    def harm():
        send = os.killpg if signal_name == "SIGINT" else os.kill  # a terminal tells the whole group
        send(os.getpid(), getattr(signal, signal_name))

    def watch(event, details):
        is_own = event in FILE_EVENTS and not os.path.isabs(path := str(details[0]))  # noqa: PTH117
        if is_own and mark in path and next(numbers) == at:
            threading.Timer(delay, harm).start() if delay else harm()

    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    sys.addaudithook(watch)
    try:
        main(arguments)
    except SystemExit as end:
        print("file events", next(numbers), flush=True)
        return end.code


def start(request):
    reading, writing = os.pipe()
    if pid := os.fork():
        os.close(writing)
        return pid, reading
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.dup2(writing, 1)
        os.dup2(writing, 2)
        sys.stderr = open(2, "w", 1, closefd=False)  # noqa: SIM115 (the old one may try to seek)
        os._exit(run(**request))
    except BaseException:
        traceback.print_exc()
        os._exit(99)


def finish(pid, reading):
    signal.alarm(120)
    with os.fdopen(reading) as pipe:
        output = pipe.read()  # to its end, which comes when the run's workers have ended too
    signal.alarm(0)
    return {"status": os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), "output": output}


if __name__ == "__main__":
    main(sys.argv[1:], standalone_mode=False)
    print("ready", flush=True)
    for line in sys.stdin:
        started = [start(request) for request in json.loads(line)]
        print(json.dumps([finish(*each) for each in started]), flush=True)
