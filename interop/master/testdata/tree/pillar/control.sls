proxy:
  proxytype: deltaproxy
  ids: [member1, member2]
