add a loopback:
  local.net.load_config:
    - tgt: {{ data.data.device }}
    - kwarg:
        text: interface Loopback{{ data.data.loopback }}
