import os

import pytest

from tests.contract.case import Case
from tests.mocks import beta_realtime, mini_omni, moshi


def running(name, kind, variable):
    """A server that was started by hand; docs/end-to-end.md says how."""
    url = os.environ.get(variable)
    return Case("e2e", name, f"{kind}:{url}", False, (pytest.mark.skipif(not url, reason=f"{variable} is not set"),))


CASES = [
    Case("e2e", "realtime-beta-mock", beta_realtime.serving, trained=False),
    Case("e2e", "moshi-mock", moshi.serving, trained=False),
    Case("e2e", "mini-omni-mock", mini_omni.serving, trained=False),
    running("realtime-server", "realtime", "TEST_REALTIME_URL"),
    running("moshi-server", "moshi", "TEST_MOSHI_URL"),
]
