{#- Each of the `count` tenants is 100 lines of config: an ACL, a prefix list, three routed VLANs and four BGP neighbours. #}
tenants:
{%- for n in range(count) %}
{%- set net = (16 + n // 250) ~ '.' ~ (n % 250) %}
  TENANT-{{ n }}:
    rules:
{%- for host in range(1, 40) %}
      - permit tcp 10.{{ net }}.0/24 host 198.51.100.{{ host }} eq {{ 8000 + host }}
{%- endfor %}
    prefixes:
{%- for block in range(24) %}
      - 10.{{ net }}.{{ 8 * block }}/29
{%- endfor %}
    vlans:
{%- for i in range(3) %}
      - id: {{ 200 + 3 * n + i }}
        address: 10.{{ net }}.{{ 64 * i + 1 }}/26
{%- endfor %}
    neighbours:
{%- for i in range(4) %}
      - address: 10.{{ net }}.{{ 10 + i }}
        asn: {{ 4210000000 + n }}
{%- endfor %}
{%- endfor %}
