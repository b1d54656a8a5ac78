"""Knowing that the user pressed Ctrl-C, even if a library has caught it or renamed it."""

import signal
from threading import Event


def watch_for_ctrl_c() -> Event:
    """An event that Ctrl-C sets, before it raises ``KeyboardInterrupt`` as ever."""
    pressed = Event()

    def interrupt(*_: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    return pressed
