"""What every rule runs: hand the job to the fork server, or else become a runner.

This is a script for ``python -I -S``. It imports next to nothing, and so starts in milliseconds.
"""

import os
import socket
import sys

SERVER_VARIABLE = "NODEHONE_FORK_SERVER"
# Library threads would make sums depend on --cores. Jobs that use threads start their own.
SINGLE_THREADED = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def main(request: str) -> int:
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(os.environ[SERVER_VARIABLE])
        except (KeyError, OSError):
            command = [sys.executable, "-P", "-m", "nodehone.execution.runner", request]
            os.execve(sys.executable, command, os.environ | SINGLE_THREADED)
        socket.send_fds(server, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        server.sendall(f"{request}\n{(os.getcwd(), dict(os.environ))!a}\n".encode())  # noqa: PTH109
        status = server.recv(1)
    if not status:
        print("nodehone: the job's process died, perhaps for lack of memory.", file=sys.stderr)
    return status[0] if status else 1


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1]))
    except KeyboardInterrupt:
        sys.exit(130)
