base:
  '*':
    - login
  'control':
    - control
  'sw*':
    - proxy
    - site
    - leaf
