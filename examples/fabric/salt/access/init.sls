vlans:
  netconfig.managed:
    - template_name: salt://access/templates/vlans.jinja

server_ports:
  netconfig.managed:
    - template_name: salt://access/templates/server_ports.jinja
    - require:
      - netconfig: vlans
