{#- The lab writes lab.json: the switches that it runs, and their ports. #}
{%- import_json "lab.json" as lab %}
base:
  {#- The target is "sw1,sw2,...". YAML needs the "?" before a key that may be long. #}
  ? {{ lab.ports | join(',') }}
  : - match: list
    - proxy
    - site
