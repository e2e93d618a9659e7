base:
  'not L@control,syndic':
    - proxy
  'control':
    - control
  'sw*':
    - site
    - leaf
