- get_bgp_neighbors:
    blue: {}
    global:
      router_id: '^0\.0'
      peers:
        _mode: strict
        10.1.0.2:
          is_up: false
          remote_as: 1<->65000
          local_as: 1%64000
          uptime: '>=0'
          description: {list: [], _mode: strict}
          address_family: {ipv4: {received_prefixes: '<3', sent_prefixes: '>0'}}
- get_mac_address_table:
    list: [{vlan: '<=0'}]
    _mode: strict
- get_facts:
    interface_list: {list: [Ethernet1/2, Vlan9]}
    vendor: Arista
