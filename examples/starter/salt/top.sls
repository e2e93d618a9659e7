# Which devices get which states.
base:
  '*':
    - ntp
