system:
  netconfig.managed:
    - template_name: salt://base/templates/system.jinja

banner:
  netconfig.managed:
    - template_name: salt://base/templates/banner.jinja

ntp:
  netconfig.managed:
    - template_name: salt://base/templates/ntp.jinja
    - owns: ['ntp server *']

users:
  netconfig.managed:
    - template_name: salt://base/templates/users.jinja
    - owns: ['username *']
    # goproxy's own login is not in the list of users, and must stay.
    - keeps: ['username {{ pillar['proxy']['username'] }}']
