import numpy as np
import pytest

from antiphon.engines.llm.stepwise.choice import RUN, choose


@pytest.mark.parametrize("period", [1, 2, 5, 17])
def test_a_model_bent_on_a_loop_never_says_a_run_twice(period):
    rng, reply = np.random.default_rng(0), []
    for _ in range(300):
        logits = rng.normal(size=50).astype(np.float32)
        logits[(reply[-1] + 1) % period if reply else 0] = 1000
        reply.append(choose(logits, reply))
    runs = [tuple(reply[start : start + RUN]) for start in range(len(reply) - RUN + 1)]
    assert len(set(runs)) == len(runs)


@pytest.mark.parametrize(("lead", "chosen"), [(3.0, 2), (0.5, 0)])
def test_a_pair_comes_again_only_if_the_model_is_sure_of_it(lead, chosen):
    assert choose(np.array([0, -9, lead, -9], np.float32), [1, 2, 3, 1]) == chosen
