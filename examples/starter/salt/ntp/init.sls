# Merges the template into the running config: it adds servers, and removes nothing.
ntp:
  netconfig.managed:
    - template_name: salt://ntp/ntp.jinja
