{%- from "map.jinja" import platform, patterns %}
access:
  netconfig.managed:
    - template_name: salt://access/templates/{{ platform }}.jinja
    - owns: ['{{ patterns.vlans }}']
    - keeps: ['{{ patterns.default_vlan }}']
