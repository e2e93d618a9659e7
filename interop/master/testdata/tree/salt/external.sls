# No top file names this state, and no pillar file has its loopback.
external:
  netconfig.managed:
    - template_name: salt://external.jinja
