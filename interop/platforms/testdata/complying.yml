- get_bgp_neighbors:
    _mode: strict
    global:
      router_id: '^10\.0'
      peers:
        10.1.0.2: {is_up: true, remote_as: 65001<->65002, local_as: 1%65100, uptime: '<0'}
        10.9.0.3: {is_up: false, remote_as: '>65002', local_as: '>=65000', uptime: '<5.5', address_family: {ipv4: {received_prefixes: '<=0'}}}
- get_mac_address_table:
    _name: hosts
    list: [{vlan: '<2'}]
    _mode: strict
- get_lldp_neighbors_detail:
    _kwargs: {interface: Ethernet1/1}
    Ethernet1/1: [{remote_system_name: peer}]
