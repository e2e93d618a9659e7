{%- from "map.jinja" import platform %}
access:
  netconfig.managed:
    - template_name: salt://access/templates/{{ platform }}.jinja
