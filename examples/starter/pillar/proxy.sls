# How to log in. The switch needs eAPI:
#
#   management api http-commands
#      no shutdown

# EDIT: each device's address or DNS name.
{%- set hosts = {
  'sw1': '192.0.2.1',
} %}

proxy:
  proxytype: napalm
  driver: eos
  host: {{ hosts[grains['id']] }}
  # EDIT: the login.
  username: admin
  password: 'CHANGE-ME'
  optional_args:
    transport: https
    # goproxy verifies the switch's certificate. Name your CA, or the certificate itself:
    # ca_file: /etc/ssl/certs/switches.pem
    # enable_password: 'CHANGE-ME'
