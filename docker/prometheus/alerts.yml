# Ratios and percentiles also ask for some traffic, so that one bad turn on a quiet server wakes nobody.
groups:
  - name: antiphon
    rules:
      - alert: AntiphonDown
        expr: up{job="antiphon"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server is down, or refuses the scrape's key.

      - alert: AntiphonResponsesFailing
        expr: |
          sum without (outcome) (increase(antiphon_responses_total{outcome="failed"}[10m])) >= 3
          > 0.05 * sum without (outcome) (increase(antiphon_responses_total[10m]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: More than 5% of responses fail.

      - alert: AntiphonSlowReplies
        expr: |
          histogram_quantile(0.5, rate(antiphon_reply_gap_seconds_bucket[10m])) > 1
          and increase(antiphon_reply_gap_seconds_count[10m]) >= 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The median reply gap is over 1 s.

      - alert: AntiphonSlowToStop
        expr: |
          histogram_quantile(0.5, rate(antiphon_time_to_stop_seconds_bucket[30m])) > 1
          and increase(antiphon_time_to_stop_seconds_count[30m]) >= 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The agent talks on for over 1 s after most interruptions.

      - alert: AntiphonUnderruns
        expr: |
          increase(antiphon_underruns_total[10m]) >= 3
          > 0.1 * sum without (outcome) (increase(antiphon_responses_total[10m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Audio runs out more than once in ten responses.

      - alert: AntiphonFull
        expr: increase(antiphon_refusals_total{reason="server_full"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Calls are being turned away at the limit of max_calls.

      - alert: AntiphonEnginesSaturated
        # Steps run side by side, and one can fill two cores.
        expr: sum without (engine) (rate(antiphon_engine_busy_seconds_total[5m])) / clamp_min(antiphon_cores / 2, 1) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The engines are busy more than 85% of the time.

      - alert: AntiphonEventLoopLag
        expr: histogram_quantile(0.99, rate(antiphon_event_loop_lag_seconds_bucket[5m])) > 0.075
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The event loop stalls for long enough to break up paced audio.
