# The keys are Salt's, and relative paths start in this folder.
# The fleet is the devices that pillar/top.sls names.
file_roots:
  base:
    - salt
pillar_roots:
  base:
    - pillar
# Simulated switches act at once. Real ones need the default, 7.
confirm_wait_seconds: 0.2
