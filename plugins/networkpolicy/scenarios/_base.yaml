crds: [../../../deploy/crds/clusters.yaml]
settings:
  ipFamilies: [IPv4]
  pods: [10.40.0.0/16]
  services: [10.41.0.0/20]
  nodes: [172.20.0.0/22]
  blockCIDRs: [198.51.100.7/32]
  watchClusters: true
given:
  - apiVersion: v1
    kind: Endpoints
    metadata: {namespace: default, name: kubernetes}
    subsets:
      - addresses: [{ip: 172.20.0.4}, {ip: 172.20.0.5}]
        ports: [{name: https, port: 6443, protocol: TCP}]
