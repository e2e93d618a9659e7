uplinks:
  uplinks.described:
    - ports: {{ pillar.uplinks|json }}
