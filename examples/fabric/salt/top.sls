base:
  '*':
    - base
    - fabric
  'fabric:role:leaf':
    - match: pillar
    - access
  'mlag:domain:*':
    - match: pillar
    - mlag
