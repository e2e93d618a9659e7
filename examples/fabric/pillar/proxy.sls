{%- import_json "lab.json" as lab %}
proxy:
  proxytype: napalm
  driver: eos
  host: 127.0.0.1
  username: admin
  password: admin
  optional_args:
    transport: {{ lab.transport }}
    port: {{ lab.ports[grains['id']] }}
{%- if 'ca_file' in lab %}
    ca_file: {{ lab.ca_file | json }}
{%- elif 'fingerprint' in lab %}
    fingerprint: {{ lab.fingerprint | json }}
{%- endif %}
