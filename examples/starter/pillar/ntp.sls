# EDIT: all the NTP servers that the switch should have.
ntp:
  servers:
    - 192.0.2.123
