# One cEOS switch for goproxy selftest and make contract, with a neighbour so that it has the port Ethernet1.
# The image comes from Arista, under its licence. See docs/selftest.md.
name: goproxy

topology:
  kinds:
    arista_ceos:
      image: ${CEOS_IMAGE:=ceos:latest}
  nodes:
    sw1:
      kind: arista_ceos
    sw2:
      kind: arista_ceos
  links:
    - endpoints: ["sw1:eth1", "sw2:eth1"]
