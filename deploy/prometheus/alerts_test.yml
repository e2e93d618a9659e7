rule_files: [alerts.yml]

# Each series has a value a minute.
tests:
  - name: a device that stays down alerts, also across a change of owner; a short outage does not
    interval: 1m
    input_series:
      - {series: 'goproxy_device_up{job="goproxy", instance="a", device="sw1"}', values: 1 0 0 0 stale}
      - {series: 'goproxy_device_up{job="goproxy", instance="b", device="sw1"}', values: _ _ _ _ 0 0 0 1}
      - {series: 'goproxy_device_up{job="goproxy", instance="b", device="sw2"}', values: 1 0 0 1 1 0 0 1}
    alert_rule_test:
      - {alertname: GoproxyDeviceDown, eval_time: 5m}
      - alertname: GoproxyDeviceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: goproxy, device: sw1}
            exp_annotations: {summary: sw1 cannot be reached or logged in to. goproxy status says why.}
      - {alertname: GoproxyDeviceDown, eval_time: 7m}

  - name: drift alerts unless it is put right within an hour
    interval: 1m
    input_series:
      - {series: 'goproxy_device_drift{job="goproxy", instance="a", device="sw1"}', values: 1+0x70}
      - {series: 'goproxy_device_drift{job="goproxy", instance="a", device="sw2"}', values: 1+0x30 0+0x40}
    alert_rule_test:
      - {alertname: GoproxyDeviceDrift, eval_time: 59m}
      - alertname: GoproxyDeviceDrift
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, job: goproxy, device: sw1}
            exp_annotations: {summary: sw1 differs from its states. goproxy apply --test shows how.}

  - name: failed checks alert unless they pass again within 15 minutes
    interval: 1m
    input_series:
      - {series: 'goproxy_device_failed_checks{job="goproxy", instance="a", device="sw1"}', values: 2+0x20}
      - {series: 'goproxy_device_failed_checks{job="goproxy", instance="a", device="sw2"}', values: 1+0x9 0+0x10}
    alert_rule_test:
      - {alertname: GoproxyChecksFailing, eval_time: 14m}
      - alertname: GoproxyChecksFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: goproxy, device: sw1}
            exp_annotations: {summary: sw1 fails its health checks. goproxy verify says which.}

  - name: a backup that is a day old alerts after another hour, and one that is kept fresh does not
    interval: 5m
    input_series:
      - {series: 'goproxy_backup_last_success_timestamp_seconds{job="goproxy", instance="a", device="sw1"}', values: 0+0x310}
      - {series: 'goproxy_backup_last_success_timestamp_seconds{job="goproxy", instance="a", device="sw2"}', values: 0+300x310}
    alert_rule_test:
      - {alertname: GoproxyBackupOverdue, eval_time: 24h55m}
      - alertname: GoproxyBackupOverdue
        eval_time: 25h5m
        exp_alerts:
          - exp_labels: {severity: warning, job: goproxy, device: sw1}
            exp_annotations: {summary: sw1 has had no backup for a day. goproxy status says why.}

  - name: a config alerts unless it is saved within an hour, and a mirror unless it catches up within half of one
    interval: 1m
    input_series:
      - {series: 'goproxy_device_unsaved{job="goproxy", instance="a", device="sw1"}', values: 1+0x70}
      - {series: 'goproxy_device_unsaved{job="goproxy", instance="a", device="sw2"}', values: 1+0x30 0+0x40}
      - {series: 'goproxy_backup_mirror_failing{job="goproxy", instance="a"}', values: 1+0x70}
    alert_rule_test:
      - {alertname: GoproxyConfigUnsaved, eval_time: 59m}
      - alertname: GoproxyConfigUnsaved
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, job: goproxy, device: sw1}
            exp_annotations: {summary: "sw1 has a running config that is not saved, and would lose it in a reload."}
      - {alertname: GoproxyMirrorFailing, eval_time: 29m}
      - alertname: GoproxyMirrorFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: goproxy, instance: a}
            exp_annotations: {summary: a cannot write or push the git mirror. goproxy status says why.}

  - name: the first failure alerts for 15 minutes, as does a later one; success and a gap in scraping do not
    interval: 1m
    input_series:
      - series: 'goproxy_runs_total{job="goproxy", instance="a", function="state.apply", outcome="failed"}'
        values: _x10 1+0x29 2+0x29 stale _x19 2+0x20
      - series: 'goproxy_runs_total{job="goproxy", instance="a", function="test.ping", outcome="ok"}'
        values: 1+1x110
    alert_rule_test:
      - {alertname: GoproxyJobsFailed, eval_time: 9m}
      - alertname: GoproxyJobsFailed
        eval_time: 10m
        exp_alerts: &failed
          - exp_labels: {severity: warning, job: goproxy, function: state.apply}
            exp_annotations: {summary: state.apply has failed in the last 15 minutes. goproxy jobs says where.}
      - {alertname: GoproxyJobsFailed, eval_time: 24m, exp_alerts: *failed}
      - {alertname: GoproxyJobsFailed, eval_time: 26m}
      - {alertname: GoproxyJobsFailed, eval_time: 41m, exp_alerts: *failed}
      - {alertname: GoproxyJobsFailed, eval_time: 95m}

  - name: unowned devices alert once for the cluster, but not during a fail-over
    interval: 1m
    input_series:
      - {series: 'goproxy_cluster_devices_unowned{job="goproxy", instance="a"}', values: 0 300 0 7 7 7}
      - {series: 'goproxy_cluster_devices_unowned{job="goproxy", instance="b"}', values: 0 300 0 7 7 7}
    alert_rule_test:
      - {alertname: GoproxyDevicesUnowned, eval_time: 1m}
      - alertname: GoproxyDevicesUnowned
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: goproxy}
            exp_annotations: {summary: "Devices without an owner: at least 7."}

  - name: an instance that is dead alerts, as does finding none
    interval: 1m
    input_series:
      - {series: 'up{job="goproxy", instance="a"}', values: 1 0+0x6 stale}
    alert_rule_test:
      - alertname: GoproxyInstanceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: goproxy, instance: a}
            exp_annotations: {summary: Prometheus cannot scrape a.}
      - alertname: GoproxyInstanceDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical, job: goproxy}
            exp_annotations: {summary: Prometheus cannot scrape any instance.}

  - name: only the instance that is in trouble alerts
    interval: 1m
    input_series:
      - {series: 'goproxy_cluster_lease_valid{instance="a"}', values: 0+0x5}
      - {series: 'goproxy_cluster_lease_valid{instance="b"}', values: 1+0x5}
      - {series: 'goproxy_last_reload_successful{instance="a"}', values: 0+0x5}
      - {series: 'goproxy_last_reload_successful{instance="b"}', values: 1+0x5}
      - {series: 'goproxy_history_readable{instance="a"}', values: 0+0x5}
      - {series: 'goproxy_history_readable{instance="b"}', values: 1+0x5}
      - {series: 'goproxy_source_up{instance="a",source="netbox"}', values: 0+0x5}
      - {series: 'goproxy_source_up{instance="b",source="netbox"}', values: 1+0x5}
    alert_rule_test:
      - alertname: GoproxySourceDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, source: netbox}
            exp_annotations: {summary: "a cannot read netbox, and refuses runs that need it."}
      - alertname: GoproxyLeaseLost
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a has no lease, and commits nothing. Check NATS."}
      - alertname: GoproxyReloadFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a still runs on its earlier configuration. Its log says why.}
      - alertname: GoproxyHistoryUnreadable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot read its job history, and refuses real runs."}
