edge-in:
  netacl.filter:
    - filter_name: edge-in
    - terms: {{ salt['netacl.get_filter_pillar']('edge-in').terms|json }}
    - revision_date: false
    - debug: true
