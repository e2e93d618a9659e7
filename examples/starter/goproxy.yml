# Edit pillar/proxy.sls and pillar/ntp.sls, then:
#
#   goproxy check                          is the tree sound?
#   goproxy call --device sw1 test.ping    does the login work?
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
