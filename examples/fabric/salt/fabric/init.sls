fabric_links:
  netconfig.managed:
    - template_name: salt://fabric/templates/links.jinja

underlay:
  netconfig.managed:
    - template_name: salt://fabric/templates/underlay.jinja
    - owns: ['router bgp * > neighbor *']
    - require:
      - netconfig: fabric_links
