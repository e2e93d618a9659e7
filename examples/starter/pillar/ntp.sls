# EDIT: your NTP servers.
ntp:
  servers:
    - 192.0.2.123
