groups:
  - name: benchd
    rules:
      - alert: BenchdDown
        expr: up{job="benchd"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "benchd at {{ $labels.instance }} cannot be scraped"

      - alert: BenchdNodeDown
        expr: benchd_node_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The hub cannot reach {{ $labels.node }}"

      - alert: BenchdDeviceDown
        expr: benchd_device_up == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} is unavailable or has vanished"

      # Also a GPU that a suite's minimum asks for, and that never had a driver.
      - alert: BenchdDeviceMissing
        expr: >
          benchd_device_verdict{verdict="missing"}
          unless ignoring (verdict) benchd_device_up == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} is missing; see benchctl check"

      - alert: BenchdDeviceFaulty
        expr: benchd_device_verdict{verdict="faulty"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} is faulty; see benchctl check"

      # An outlier on the fast side needs no attention.
      - alert: BenchdDeviceSlow
        expr: >
          benchd_device_verdict{verdict=~"slower|outlier"}
          and ignoring (verdict) benchd_device_needs_attention == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} is slow; see benchctl check"

      - alert: BenchdDeviceNotChecked
        expr: abs(time() - benchd_device_last_run_timestamp_seconds) > 8 * 86400
        labels: {severity: info}
        annotations:
          summary: "No suite has run on {{ $labels.node }} {{ $labels.device }} for 8 days"

      - alert: BenchdQueueStuck
        expr: benchd_jobs_queued > 0 and benchd_jobs_running == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Jobs have waited on {{ $labels.node }} for an hour with none running"

      - alert: BenchdCertificateExpiring
        expr: benchd_node_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.node }} expires within 14 days"
