{%- import_json "lab.json" as lab %}
{%- set login = lab.logins[grains['id']] %}
proxy:
  proxytype: napalm
  driver: {{ login.driver }}
  host: 127.0.0.1
  username: admin
  password: admin
  optional_args:
    port: {{ lab.ports[grains['id']] }}
{%- if login.driver in ['eos', 'nxos'] %}
    transport: {{ login.transport }}
{%- endif %}
{%- if 'ssh_port' in login %}
    # NX-API cannot write the file of a replace.
    ssh_port: {{ login.ssh_port }}
    ssh_fingerprint: {{ lab.fingerprint | json }}
{%- endif %}
{%- if login.transport == 'ssh' %}
    fingerprint: {{ lab.fingerprint | json }}
{%- elif login.transport != 'http' %}
    ca_file: {{ lab.ca_file | json }}
{%- endif %}
