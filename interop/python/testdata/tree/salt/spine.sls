ntp:
  uplinks.through:
    - text: ntp server 192.0.2.1
