{%- from "map.jinja" import platform %}
system:
  netconfig.managed:
    - template_name: salt://system/templates/{{ platform }}.jinja
