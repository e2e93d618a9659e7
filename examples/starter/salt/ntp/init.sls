ntp:
  netconfig.managed:
    - template_name: salt://ntp/ntp.jinja
    # An NTP server that the template does not render is stale. No other config is touched.
    - owns: ['ntp server *']
    # With 0, apply refuses to remove a server, unless you have reviewed that in a saved plan.
    # Once pillar lists all your servers, delete this line.
    - max_removals: 0
