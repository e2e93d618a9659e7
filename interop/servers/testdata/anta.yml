# What ANTA should find on sw3, a leaf of the example fabric.
anta.tests.system:
  - VerifyUptime: {minimum: 3600}
  - VerifyReloadCause:
  - VerifyCoredump:
  - VerifyAgentLogs:
  - VerifyCPUUtilization:
  - VerifyMemoryUtilization:
  - VerifyNTP:
  - VerifyNTPAssociations:
      ntp_servers:
        - {server_address: 192.0.2.123, preferred: true, stratum: 1}
        - {server_address: 198.51.100.123, stratum: 1}
anta.tests.software:
  - VerifyEOSVersion: {versions: [4.32.2F]}
anta.tests.services:
  - VerifyHostname: {hostname: sw3}
anta.tests.configuration:
  - VerifyZeroTouch:
  - VerifyRunningConfigDiffs:
anta.tests.interfaces:
  - VerifyInterfacesStatus:
      interfaces:
        - {name: Ethernet49, status: up}
        - {name: Ethernet50, status: up}
        - {name: Port-Channel48, status: up}
  - VerifyInterfaceErrors:
  - VerifyInterfaceDiscards:
  - VerifyInterfaceErrDisabled:
  - VerifyPortChannels:
  - VerifyLoopbackCount: {number: 1}
  - VerifySVI:
  - VerifyL3MTU: {mtu: 1500}
  - VerifyInterfaceIPv4:
      interfaces:
        - {name: Ethernet49, primary_ip: 10.254.0.13/31}
anta.tests.vlan:
  - VerifyVlanStatus:
      vlans:
        - {vlan_id: 110, status: active}
anta.tests.connectivity:
  - VerifyLLDPNeighbors:
      neighbors:
        - {port: Ethernet49, neighbor_device: peer-ethernet49, neighbor_port: Ethernet1}
  - VerifyReachability:
      hosts:
        - {destination: 10.254.0.12, source: Ethernet49}
anta.tests.mlag:
  - VerifyMlagStatus:
  - VerifyMlagInterfaces:
  - VerifyMlagConfigSanity:
  - VerifyMlagReloadDelay: {reload_delay: 300, reload_delay_non_mlag: 300}
anta.tests.routing.bgp:
  - VerifyBGPPeerCount:
      address_families:
        - {afi: ipv4, safi: unicast, num_peers: 2, check_peer_state: true}
  - VerifyBGPPeersHealth:
      address_families:
        - {afi: ipv4, safi: unicast}
  - VerifyBGPPeerSession:
      bgp_peers:
        - {peer_address: 10.254.0.12}
        - {peer_address: 10.254.0.14}
