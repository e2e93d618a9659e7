vlans:
  netconfig.managed:
    - template_name: salt://access/templates/vlans.jinja
    # A VLAN that no state renders is removed. The mlag state renders VLAN 4094, so that stays.
    - owns: ['vlan *']
    - keeps: ['vlan 1']

server_ports:
  netconfig.managed:
    - template_name: salt://access/templates/server_ports.jinja
    - owns: ['ip access-list SERVERS']
    - require:
      - netconfig: vlans
