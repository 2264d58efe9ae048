from antiphon.server.transport import Transport as _Base


class Transport(_Base):
    pass
