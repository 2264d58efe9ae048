import pytest

from antiphon.server import transport
from antiphon.sip import registration, transactions
from tests.transports.sip_peer import exchange, phone


@pytest.fixture
def brisk_sip(monkeypatch):
    monkeypatch.setattr(transactions, "FIRST_REPEAT_S", 0.1)
    monkeypatch.setattr(transport, "GOODBYE_S", 0.1)
    monkeypatch.setattr(registration, "LEAVING_S", 0.1)


@pytest.fixture
async def pbx(start):
    return await exchange(start)


@pytest.fixture
async def far(pbx):
    async with phone(pbx) as far:
        yield far
