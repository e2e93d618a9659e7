{%- import_json "ports.json" as ports %}
proxy:
  proxytype: napalm
  driver: eos
  host: 127.0.0.1
  username: admin
  password: admin
  optional_args:
    transport: http
    port: {{ ports[grains['id']] }}
