# For a Prometheus in the same Compose network or Kubernetes namespace as goproxy.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: goproxy
    scheme: https
    authorization: {credentials_file: /run/secrets/metrics-token}
    tls_config: {ca_file: /run/secrets/ca.crt, server_name: goproxy}
    dns_sd_configs:
      - {names: [goproxy-metrics], type: A, port: 8443}
