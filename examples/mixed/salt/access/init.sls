{%- from "map.jinja" import platform, patterns %}
access:
  netconfig.managed:
    - template_name: salt://access/templates/{{ platform }}.jinja
    - owns:
      - '{{ patterns.vlans }}'
{%- if platform == 'junos' %}
      {#- There a port's VLANs are a list, to which a merge only adds. #}
  {%- for number in pillar['server_ports'] %}
      - interfaces ge-0/0/{{ number }} unit 0 family ethernet-switching vlan members
  {%- endfor %}
{%- endif %}
    - keeps: ['{{ patterns.default_vlan }}']
