site:
  name: lab1
  domain: lab1.example.net
  name_servers:
    - 192.0.2.53
  syslog_servers:
    - 192.0.2.14

ntp:
  servers:
    - 192.0.2.123
    - 198.51.100.123

users:
  noc:
    role: network-operator
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBygokMCaWuYFrQHxfKpOddrzdvMx14juERyhkhowdBC

vlans:
  110: web
  120: database

server_ports:
  Ethernet1:
    description: web server
    vlan: 110
  Ethernet2:
    description: database server
    vlan: 120
  Ethernet3:
    description: hypervisor
    trunk: [110, 120]

# What the servers on those ports may send.
server_acl:
  10: deny tcp any any eq telnet
  20: deny udp any any eq tftp
  30: permit ip any any

# Servers with a cable to this port on both leaves of an MLAG pair.
dual_homed_ports:
  48:
    description: storage
    vlan: 120
