# promtool test rules alerts_test.yml
# In each case the instance "bad" must alert, and no other.
rule_files: [alerts.yml]

tests:
  - name: a restart is not an outage
    interval: 1m
    input_series:
      - {series: 'up{job="antiphon", instance="bad"}', values: 1x10 0x20}
      - {series: 'up{job="antiphon", instance="fine"}', values: 1x18 0 0 1x10}
    alert_rule_test:
      - alertname: AntiphonDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, job: antiphon, severity: critical}
            exp_annotations:
              summary: The server is down, or refuses the scrape's key.

  - name: failures must be both several and a large share
    interval: 1m
    input_series:
      - {series: 'antiphon_responses_total{instance="bad", outcome="failed"}', values: 0+1x20}
      - {series: 'antiphon_responses_total{instance="bad", outcome="completed"}', values: 0+9x20}
      - {series: 'antiphon_responses_total{instance="busy", outcome="failed"}', values: 0+1x20}
      - {series: 'antiphon_responses_total{instance="busy", outcome="completed"}', values: 0+99x20}
      - {series: 'antiphon_responses_total{instance="quiet", outcome="failed"}', values: 0x14 1x5}
      - {series: 'antiphon_responses_total{instance="quiet", outcome="completed"}', values: 0x20}
    alert_rule_test:
      - alertname: AntiphonResponsesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations:
              summary: More than 5% of responses fail.

  - name: slow replies must be the rule
    interval: 1m
    input_series:
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="bad", le="0.5"}', values: 0+1x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="bad", le="2.0"}', values: 0+10x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="bad", le="+Inf"}', values: 0+10x20}
      - {series: 'antiphon_reply_gap_seconds_count{instance="bad"}', values: 0+10x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="fine", le="0.5"}', values: 0+9x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="fine", le="2.0"}', values: 0+10x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="fine", le="+Inf"}', values: 0+10x20}
      - {series: 'antiphon_reply_gap_seconds_count{instance="fine"}', values: 0+10x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="quiet", le="0.5"}', values: 0x20}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="quiet", le="2.0"}', values: 0x12 1x7}
      - {series: 'antiphon_reply_gap_seconds_bucket{instance="quiet", le="+Inf"}', values: 0x12 1x7}
      - {series: 'antiphon_reply_gap_seconds_count{instance="quiet"}', values: 0x12 1x7}
    alert_rule_test:
      - alertname: AntiphonSlowReplies
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: The median reply gap is over 1 s.

  - name: slow stops must be the rule
    interval: 1m
    input_series:
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="bad", le="0.5"}', values: 0+1x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="bad", le="2.0"}', values: 0+10x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="bad", le="+Inf"}', values: 0+10x20}
      - {series: 'antiphon_time_to_stop_seconds_count{instance="bad"}', values: 0+10x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="fine", le="0.5"}', values: 0+9x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="fine", le="2.0"}', values: 0+10x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="fine", le="+Inf"}', values: 0+10x20}
      - {series: 'antiphon_time_to_stop_seconds_count{instance="fine"}', values: 0+10x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="quiet", le="0.5"}', values: 0x20}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="quiet", le="2.0"}', values: 0x12 1x7}
      - {series: 'antiphon_time_to_stop_seconds_bucket{instance="quiet", le="+Inf"}', values: 0x12 1x7}
      - {series: 'antiphon_time_to_stop_seconds_count{instance="quiet"}', values: 0x12 1x7}
    alert_rule_test:
      - alertname: AntiphonSlowToStop
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: The agent talks on for over 1 s after most interruptions.

  - name: underruns are weighed against responses
    interval: 1m
    input_series:
      - {series: 'antiphon_underruns_total{instance="bad"}', values: 0+2x20}
      - {series: 'antiphon_responses_total{instance="bad", outcome="completed"}', values: 0+10x20}
      - {series: 'antiphon_underruns_total{instance="busy"}', values: 0+2x20}
      - {series: 'antiphon_responses_total{instance="busy", outcome="completed"}', values: 0+99x20}
    alert_rule_test:
      - alertname: AntiphonUnderruns
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: Audio runs out more than once in ten responses.

  - name: only a recent refusal for want of room counts
    interval: 1m
    input_series:
      - {series: 'antiphon_refusals_total{instance="bad", reason="server_full"}', values: 0x18 1 1}
      - {series: 'antiphon_refusals_total{instance="fine", reason="server_full"}', values: 0 1x19}
      - {series: 'antiphon_refusals_total{instance="fine", reason="invalid_api_key"}', values: 0+5x20}
    alert_rule_test:
      - alertname: AntiphonFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, reason: server_full, severity: warning}
            exp_annotations:
              summary: Calls are being turned away at the limit of max_calls.

  - name: the engines share one set of cores
    interval: 1m
    input_series:
      - {series: 'antiphon_engine_busy_seconds_total{instance="bad", engine="asr"}', values: 0+30x20}
      - {series: 'antiphon_engine_busy_seconds_total{instance="bad", engine="llm"}', values: 0+25x20}
      - {series: 'antiphon_engine_busy_seconds_total{instance="fine", engine="asr"}', values: 0+30x20}
      - {series: 'antiphon_engine_busy_seconds_total{instance="large", engine="asr"}', values: 0+120x20}
      - {series: 'antiphon_cores{instance="bad"}', values: 2+0x20}
      - {series: 'antiphon_cores{instance="fine"}', values: 1+0x20}
      - {series: 'antiphon_cores{instance="large"}', values: 16+0x20}
    alert_rule_test:
      - alertname: AntiphonEnginesSaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: The engines are busy more than 85% of the time.

  - name: a rare stall is let pass
    interval: 1m
    input_series:
      - {series: 'antiphon_event_loop_lag_seconds_bucket{instance="bad", le="0.02"}', values: 0+950x20}
      - {series: 'antiphon_event_loop_lag_seconds_bucket{instance="bad", le="0.2"}', values: 0+1000x20}
      - {series: 'antiphon_event_loop_lag_seconds_bucket{instance="bad", le="+Inf"}', values: 0+1000x20}
      - {series: 'antiphon_event_loop_lag_seconds_bucket{instance="fine", le="0.02"}', values: 0+999x20}
      - {series: 'antiphon_event_loop_lag_seconds_bucket{instance="fine", le="0.2"}', values: 0+1000x20}
      - {series: 'antiphon_event_loop_lag_seconds_bucket{instance="fine", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - alertname: AntiphonEventLoopLag
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: The event loop stalls for long enough to break up paced audio.
