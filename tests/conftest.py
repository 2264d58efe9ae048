import signal

from tests.servers import start

__all__ = ["start"]

# A shell starts a background job with Ctrl-C ignored, and the programs that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
