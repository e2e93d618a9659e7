# Three instances that share up to 1,000 devices, and three NATS nodes. On one host this survives the loss of a container only.
#
#   docker compose -f cluster.yaml exec goproxy goproxy apply --target '*' --test
name: goproxy

x-nats: &nats
  image: nats:2.15.3-alpine
  command: [--config, /etc/nats/nats.conf]
  healthcheck:
    test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    start_period: 1m
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_reservation: 256m

x-nats-config: &nats-config ../settings/cluster/nats.conf:/etc/nats/nats.conf:ro
x-nats-secrets: &nats-secrets ${GOPROXY_SECRETS:?name the folder that make-secrets.sh wrote}/nats:/run/secrets:ro

services:
  goproxy:
    extends: {file: common.yaml, service: goproxy}
    env_file: [../settings/cluster/goproxy.env]
    # Each replica gets a volume of its own.
    volumes: [/var/lib/goproxy]
    ports: ["127.0.0.1:8443-8445:8443"]
    deploy: {replicas: 3}
    mem_reservation: 256m
    mem_limit: 512m
    depends_on:
      nats-0: {condition: service_healthy}
      nats-1: {condition: service_healthy}
      nats-2: {condition: service_healthy}
  nats-0:
    <<: *nats
    environment: {NODE_NAME: nats-0}
    networks: {default: {aliases: [nats-0.nats]}}
    volumes: [*nats-config, *nats-secrets, "nats-0:/data"]
  nats-1:
    <<: *nats
    environment: {NODE_NAME: nats-1}
    networks: {default: {aliases: [nats-1.nats]}}
    volumes: [*nats-config, *nats-secrets, "nats-1:/data"]
  nats-2:
    <<: *nats
    environment: {NODE_NAME: nats-2}
    networks: {default: {aliases: [nats-2.nats]}}
    volumes: [*nats-config, *nats-secrets, "nats-2:/data"]

volumes:
  nats-0:
  nats-1:
  nats-2:
