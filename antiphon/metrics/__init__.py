"""Everything that is derived from a timeline: turn-taking, latency, quality, reports and Prometheus."""
