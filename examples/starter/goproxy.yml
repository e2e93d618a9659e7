# Edit pillar/proxy.sls and pillar/ntp.sls, then:
#
#   goproxy selftest --device sw1          does the switch behave as goproxy expects?
#   goproxy check                          is the tree sound?
#   goproxy apply --device sw1 --test      what would change?
#   goproxy apply --device sw1             change it

# The fleet. Each id needs an address in pillar/proxy.sls.
devices:
  - sw1

# These keys are Salt's, and relative paths start in this folder.
file_roots:
  base:
    - salt
pillar_roots:
  base:
    - pillar
