groups:
  # These leave out the instance, so that an alert follows a device from one owner to the next.
  - name: goproxy-devices
    rules:
      - alert: GoproxyDeviceDown
        expr: max by (job, device) (goproxy_device_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} cannot be reached or logged in to. goproxy status says why."

      - alert: GoproxyDeviceDrift
        expr: max by (job, device) (goproxy_device_drift) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} differs from its states. goproxy apply --test shows how."

      # It needs rollout.verify in a schedule.
      - alert: GoproxyChecksFailing
        expr: max by (job, device) (goproxy_device_failed_checks) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} fails its health checks. goproxy verify says which."

      # A device that has never had a backup has the time 0.
      - alert: GoproxyBackupOverdue
        expr: time() - max by (job, device) (goproxy_backup_last_success_timestamp_seconds) > 24 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} has had no backup for a day. goproxy status says why."

      - alert: GoproxyConfigUnsaved
        expr: max by (job, device) (goproxy_device_unsaved) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} has a running config that is not saved, and would lose it in a reload."

      # A counter first appears at 1 or more, which increase() alone would miss.
      - alert: GoproxyJobsFailed
        expr: |
          sum by (job, function) (
            (
              goproxy_runs_total{outcome=~"failed|unreachable|interrupted"}
              unless last_over_time(goproxy_runs_total[1d] offset 15m)
            )
            or increase(goproxy_runs_total{outcome=~"failed|unreachable|interrupted"}[15m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.function }} has failed in the last 15 minutes. goproxy jobs says where."

      - alert: GoproxyDevicesUnowned
        expr: max by (job) (goproxy_cluster_devices_unowned) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Devices without an owner: at least {{ $value }}."

  # Without these, a dead proxy would silence the alerts above.
  - name: goproxy-instances
    rules:
      - alert: GoproxyInstanceDown
        expr: up{job="goproxy"} == 0 or absent(up{job="goproxy"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape {{ or $labels.instance \"any instance\" }}."

      - alert: GoproxyLeaseLost
        expr: goproxy_cluster_lease_valid == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no lease, and commits nothing. Check NATS."

      - alert: GoproxyReloadFailed
        expr: goproxy_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} still runs on its earlier configuration. Its log says why."

      - alert: GoproxySourceDown
        expr: goproxy_source_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read {{ $labels.source }}, and refuses runs that need it."

      - alert: GoproxyMirrorFailing
        expr: goproxy_backup_mirror_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write or push the git mirror. goproxy status says why."

      - alert: GoproxyHistoryUnreadable
        expr: goproxy_history_readable == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its job history, and refuses real runs."
