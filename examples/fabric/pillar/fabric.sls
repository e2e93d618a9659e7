{#- A switch's number gives its place. Each pod of ten has two spines and then its leaves. #}
{%- import_json "lab.json" as lab %}
{%- set number = grains['id'][2:] | int %}
{%- set pod = (number - 1) // 10 %}
{%- set first = pod * 10 + 1 %}
{%- set size = [10, lab.ports | length - pod * 10] | min %}
{%- set spines = [first, first + 1] if size > 2 else [] %}
{%- set leaves = range(first + 2, first + size) %}

{#- The spines of a pod share an AS, and each leaf has its own. #}
{%- set asn_base = 4200000000 %}

{#- One end of a link, which is a /31: the spine is end 0 and the leaf end 1. #}
{%- macro address(spine, leaf, end) -%}
{%- set offset = leaf * 4 + (spine - first) * 2 + end -%}
10.254.{{ offset // 256 }}.{{ offset % 256 }}
{%- endmacro %}

fabric:
  role: {{ 'spine' if number in spines else 'leaf' }}
  asn: {{ asn_base + (first if number in spines else number) }}
  loopback: 10.255.{{ number // 256 }}.{{ number % 256 }}
{%- if number in spines %}
  links:
{%- for leaf in leaves %}
    - interface: Ethernet{{ loop.index }}
      address: {{ address(number, leaf, 0) }}/31
      peer: sw{{ leaf }}
      peer_address: {{ address(number, leaf, 1) }}
      peer_asn: {{ asn_base + leaf }}
{%- endfor %}
{%- elif spines %}
  links:
{%- for spine in spines %}
    - interface: Ethernet{{ 48 + loop.index }}
      address: {{ address(spine, number, 1) }}/31
      peer: sw{{ spine }}
      peer_address: {{ address(spine, number, 0) }}
      peer_asn: {{ asn_base + first }}
{%- endfor %}
{%- else %}
  links: []
{%- endif %}
