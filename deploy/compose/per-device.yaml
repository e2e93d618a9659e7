# A container for each device. For a further device, add a service and a volume.
#
#   docker compose -f per-device.yaml exec sw1 goproxy apply --device sw1 --test
name: goproxy

x-device: &device
  extends: {file: common.yaml, service: goproxy}
  mem_reservation: 32m
  mem_limit: 128m

services:
  sw1:
    <<: *device
    environment: {GOPROXY_DEVICE: sw1}
    volumes: ["sw1:/var/lib/goproxy"]
  sw2:
    <<: *device
    environment: {GOPROXY_DEVICE: sw2}
    volumes: ["sw2:/var/lib/goproxy"]

volumes:
  sw1:
  sw2:
