base:
  '*':
    - base
    - fabric
  'fabric:role:leaf':
    - match: pillar
    - access
