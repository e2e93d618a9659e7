# What the goproxy containers of per-device.yaml and cluster.yaml have in common.
services:
  goproxy:
    image: ${GOPROXY_IMAGE:-goproxy}
    # The name is not ours on any public registry.
    pull_policy: never
    command: [run, --log-format, json]
    env_file: [../settings/api/goproxy.env]
    volumes:
      - type: bind
        source: ${GOPROXY_TREE:?name the folder that holds the configuration, states and pillar}
        target: /etc/goproxy
        read_only: true
        bind: {create_host_path: false}
      - type: bind
        source: ${GOPROXY_SECRETS:?name the folder that make-secrets.sh wrote}/goproxy
        target: /run/secrets
        read_only: true
        bind: {create_host_path: false}
    networks:
      default:
        aliases: [goproxy-metrics]
    healthcheck:
      test: [CMD, goproxy, health, --ready]
      interval: 30s
      timeout: 10s
      start_period: 2m
    restart: unless-stopped
    # Running jobs get up to 28 seconds to end.
    stop_grace_period: 40s
    user: "65532:65532"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
