# No top file names this state. It is for startup_states.
announced:
  netconfig.managed:
    - template_source: interface Loopback30
    - fire_event: added
