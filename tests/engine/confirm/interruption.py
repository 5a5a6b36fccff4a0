"""Holds Ctrl-C back until no request is under way.

A request that is abandoned can still make its stack, after the removal has looked for it.
"""

import signal

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def hold() -> None:
    """Keeps these signals pending from now on, for this process and for the programs that it starts."""
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


def stop_if_asked() -> None:
    if STOP_SIGNALS & signal.sigpending():
        raise KeyboardInterrupt
