# The keys are Salt's, and relative paths start in this folder.
# The fleet is the devices that pillar/top.sls names.
file_roots:
  base:
    - salt
pillar_roots:
  base:
    - pillar
