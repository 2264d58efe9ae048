"""People on the telephone: Switchboard, as measured in ESPnet-SDS (Arora et al., 2025, table 9)."""

from antiphon.metrics.turn_taking import Kind

PER_MINUTE: dict[Kind, float] = {"ipu": 15.7, "pause": 3.8, "gap": 5.5, "overlap": 6.6}
PERCENT: dict[Kind, float] = {"ipu": 97.3, "pause": 5.7, "gap": 3.7, "overlap": 6.7}
WORDS_PER_MINUTE = 204.5
