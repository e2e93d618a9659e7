{%- from "map.jinja" import platform, patterns %}
system:
  netconfig.managed:
    - template_name: salt://system/templates/{{ platform }}.jinja
    - owns: ['{{ patterns.ntp }}']
