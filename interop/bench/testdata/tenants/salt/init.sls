{% for part in ['acls', 'prefixes', 'vlans', 'neighbours'] %}
tenant-{{ part }}:
  netconfig.managed:
    - template_name: salt://tenants/{{ part }}.jinja
{% endfor %}
