# Which devices get which data.
base:
  '*':
    - proxy
    - ntp
