mlag:
  netconfig.managed:
    - template_name: salt://mlag/templates/mlag.jinja
