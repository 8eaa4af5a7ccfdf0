# promtool test rules benchd.rules.test.yml
rule_files: [benchd.rules.yml]
evaluation_interval: 5m

tests:
  - name: outages are reported only once they last
    interval: 5m
    input_series:
      - {series: 'up{job="benchd",instance="hub"}', values: 1 0 0 0}
      - {series: 'up{job="other",instance="x"}', values: 0 0 0 0}
      - {series: 'benchd_node_up{node="a"}', values: 1 0 0 0}
      - {series: 'benchd_node_up{node="rebooted"}', values: 0 0 1 0}
      - {series: 'benchd_device_up{node="b",device="gpu:0"}', values: 1 0 0 0}
      - {series: 'benchd_device_up{node="b",device="gpu:1"}', values: 1 1 1 1}
    alert_rule_test:
      - {eval_time: 5m, alertname: BenchdDown}
      - {eval_time: 10m, alertname: BenchdNodeDown}
      - eval_time: 15m
        alertname: BenchdDown
        exp_alerts:
          - exp_labels: {severity: critical, job: benchd, instance: hub}
            exp_annotations: {summary: benchd at hub cannot be scraped}
      - eval_time: 15m
        alertname: BenchdNodeDown
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: The hub cannot reach a}
      - eval_time: 15m
        alertname: BenchdDeviceDown
        exp_alerts:
          - exp_labels: {severity: critical, node: b, device: "gpu:0"}
            exp_annotations: {summary: "b gpu:0 is unavailable or has vanished"}

  - name: only verdicts that need attention are reported
    input_series:
      - {series: 'benchd_device_verdict{node="a",device="cpu",verdict="faulty"}', values: "1"}
      - {series: 'benchd_device_needs_attention{node="a",device="cpu"}', values: "1"}
      - {series: 'benchd_device_verdict{node="b",device="cpu",verdict="slower"}', values: "1"}
      - {series: 'benchd_device_needs_attention{node="b",device="cpu"}', values: "1"}
      - {series: 'benchd_device_verdict{node="fast",device="cpu",verdict="outlier"}', values: "1"}
      - {series: 'benchd_device_needs_attention{node="fast",device="cpu"}', values: "0"}
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchdDeviceFaulty
        exp_alerts:
          - exp_labels: {severity: critical, node: a, device: cpu, verdict: faulty}
            exp_annotations: {summary: a cpu is faulty; see benchctl check}
      - eval_time: 0m
        alertname: BenchdDeviceSlow
        exp_alerts:
          - exp_labels: {severity: warning, node: b, device: cpu, verdict: slower}
            exp_annotations: {summary: b cpu is slow; see benchctl check}

  - name: a missing device is reported once
    interval: 5m
    input_series:
      - {series: 'benchd_device_verdict{node="a",device="gpu",verdict="missing"}', values: 1x3}
      - {series: 'benchd_device_verdict{node="b",device="gpu:0",verdict="missing"}', values: 1x3}
      - {series: 'benchd_device_up{node="b",device="gpu:0"}', values: 0x3}
    alert_rule_test:
      - eval_time: 15m
        alertname: BenchdDeviceMissing
        exp_alerts:
          - exp_labels: {severity: critical, node: a, device: gpu, verdict: missing}
            exp_annotations: {summary: a gpu is missing; see benchctl check}

  - name: a busy queue is not stuck
    interval: 5m
    input_series:
      - {series: 'benchd_jobs_queued{node="a"}', values: 2x13}
      - {series: 'benchd_jobs_running{node="a"}', values: 0x13}
      - {series: 'benchd_jobs_queued{node="busy"}', values: 9x13}
      - {series: 'benchd_jobs_running{node="busy"}', values: 1x13}
    alert_rule_test:
      - {eval_time: 55m, alertname: BenchdQueueStuck}
      - eval_time: 65m
        alertname: BenchdQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: Jobs have waited on a for an hour with none running}

  # The tests' clock starts at 0.
  - name: old runs and expiring certificates
    input_series:
      - {series: 'benchd_device_last_run_timestamp_seconds{node="a",device="cpu"}', values: "-700000"}
      - {series: 'benchd_device_last_run_timestamp_seconds{node="b",device="cpu"}', values: "-600000"}
      - {series: 'benchd_node_certificate_expiry_timestamp_seconds{node="a"}', values: "1200000"}
      - {series: 'benchd_node_certificate_expiry_timestamp_seconds{node="b"}', values: "1300000"}
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchdDeviceNotChecked
        exp_alerts:
          - exp_labels: {severity: info, node: a, device: cpu}
            exp_annotations: {summary: No suite has run on a cpu for 8 days}
      - eval_time: 0m
        alertname: BenchdCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: The certificate of a expires within 14 days}
