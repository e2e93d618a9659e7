base:
  '*':
    - system
    - access
