vlans:
  netconfig.managed:
    - template_name: salt://vlans.jinja
