acl:
  - edge-in:
      terms:
        - ntp:
            source_address: 192.0.2.0/24
            protocol: udp
            destination_port: 123
            action: accept
        - web:
            destination_address: 198.51.100.7
            protocol: tcp
            destination_port: [[8000, 8080]]
            action: accept
        - rest:
            action: deny
