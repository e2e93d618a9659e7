{#- The lab writes lab.json: the switches that it runs, and their ports. #}
{%- import_json "lab.json" as lab %}
base:
  '*':
    - proxy
    - site
    - fabric
{%- for id in lab.ports %}
  {{ id }}: []
{%- endfor %}
