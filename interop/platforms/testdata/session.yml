- get_bgp_neighbors:
    global: {peers: {10.1.0.2: {is_up: true}, 10.1.0.4: {is_enabled: false}}}
