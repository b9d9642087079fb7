settings:
  ipFamilies: [IPv4]
  pods: [10.244.0.0/16]
  services: [10.96.0.0/16]
  nodes: [172.20.0.0/22]
  blockCIDRs: [198.51.100.7/32]
