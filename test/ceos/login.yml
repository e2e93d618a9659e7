# containerlab's default login for sw1 of goproxy.clab.yml.
proxy:
  driver: eos
  host: clab-goproxy-sw1
  username: admin
  password: admin
  optional_args:
    fingerprint: first-use
