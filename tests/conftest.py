from tests.servers import start

__all__ = ["start"]
