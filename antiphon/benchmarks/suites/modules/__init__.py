"""The offline comparison of recognisers, language models and voices of ESPnet-SDS (Arora et al., 2025)."""

from antiphon.benchmarks.suites.modules.suite import Modules

SUITE = Modules
