site:
  domain: lab1.example.net
  ntp_servers:
    - 192.0.2.123
    - 198.51.100.123
  syslog_servers:
    - 192.0.2.14

vlans:
  110: web
  120: database

# By the port's number, since each platform has its own names.
server_ports:
  1:
    description: web server
    vlan: 110
  2:
    description: database server
    vlan: 120
