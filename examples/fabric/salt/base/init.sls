system:
  netconfig.managed:
    - template_name: salt://base/templates/system.jinja

banner:
  netconfig.managed:
    - template_name: salt://base/templates/banner.jinja

ntp:
  netconfig.managed:
    - template_name: salt://base/templates/ntp.jinja
