name: "examples 6 and 7: the networks of a Shoot are barred, and a missing Cluster holds back that policy alone"
include: [_base.yaml]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shoot--blue--web, labels: {gardener.cloud/role: shoot}}}
steps:
  - expect:
      errors: {shoot--blue--web: {$contains: Cluster shoot--blue--web does not exist}}
      lists:
        NetworkPolicy shoot--blue--web:
          [allow-to-blocked-cidrs, allow-to-dns, allow-to-public-networks, allow-to-runtime-apiserver, deny-all]
  - apply:
      apiVersion: extensions.gardener.cloud/v1alpha1
      kind: Cluster
      metadata: {name: shoot--blue--web}
      spec:
        cloudProfile: {}
        seed: {}
        shoot:
          apiVersion: core.gardener.cloud/v1beta1
          kind: Shoot
          spec: {networking: {nodes: 10.180.0.0/16, pods: 100.96.0.0/11}}
          status: {networking: {nodes: [10.180.0.0/16, 10.181.0.0/16]}}
  - expect:
      writes: [create NetworkPolicy shoot--blue--web/allow-to-private-networks]
      objects:
        NetworkPolicy shoot--blue--web/allow-to-private-networks:
          spec:
            egress:
              $exact:
                - &v4
                  to:
                    - ipBlock: {cidr: 10.0.0.0/8, except: [10.40.0.0/16, 10.41.0.0/20, 10.180.0.0/16, 10.181.0.0/16]}
                    - ipBlock: {cidr: 172.16.0.0/12, except: [172.20.0.0/22]}
                    - ipBlock: {cidr: 192.168.0.0/16}
                    - ipBlock: {cidr: 100.64.0.0/10, except: [100.96.0.0/11]}
                - to: [{ipBlock: {cidr: "fe80::/10"}}, {ipBlock: {cidr: "fc00::/7"}}]
  - patch:
      Cluster shoot--blue--web: {spec: {shoot: {status: {networking: {pods: ["fd00:5::/64"]}}}}}
  - expect:
      objects:
        NetworkPolicy shoot--blue--web/allow-to-private-networks:
          spec:
            egress:
              $exact:
                - *v4
                - to: [{ipBlock: {cidr: "fe80::/10"}}, {ipBlock: {cidr: "fc00::/7", except: ["fd00:5::/64"]}}]
  # Without `spec.networking`, the status does not count either.
  - patch:
      Cluster shoot--blue--web: {spec: {shoot: {spec: {networking: null}}}}
  - expect:
      objects:
        NetworkPolicy shoot--blue--web/allow-to-private-networks:
          spec:
            egress:
              - to: {$contains: {ipBlock: {cidr: 10.0.0.0/8, except: [10.40.0.0/16, 10.41.0.0/20]}}}
              - to: [{ipBlock: {except: null}}, {ipBlock: {except: null}}]
  - patch:
      Cluster shoot--blue--web: {spec: {shoot: {spec: {networking: {pods: many}}}}}
  - expect:
      writes: []
      errors: {shoot--blue--web: {$contains: '"many" is not a CIDR'}}
  - patch:
      Cluster shoot--blue--web: {spec: {shoot: {apiVersion: null, kind: null, spec: null, status: null}}}
  - expect:
      writes: []
      errors: {shoot--blue--web: {$contains: Cluster shoot--blue--web has no Shoot}}
---
name: "example 8: an IPv6 cluster"
include: [_base.yaml, _garden.yaml]
settings: {ipFamilies: [IPv6], pods: ["2001:db8:a::/48"], services: ["fd00:77::/112"], nodes: []}
steps:
  - expect:
      objects:
        NetworkPolicy garden/allow-to-public-networks:
          spec:
            egress:
              - to:
                  - ipBlock: {cidr: 0.0.0.0/0, except: {$length: 5}}
                  - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fc00::/7", "2001:db8:a::/48", "fd00:77::/112"]}
        NetworkPolicy garden/allow-to-private-networks:
          spec:
            egress:
              $exact:
                - to:
                    - ipBlock: {cidr: 10.0.0.0/8}
                    - ipBlock: {cidr: 172.16.0.0/12}
                    - ipBlock: {cidr: 192.168.0.0/16}
                    - ipBlock: {cidr: 100.64.0.0/10}
                - to: [{ipBlock: {cidr: "fe80::/10"}}, {ipBlock: {cidr: "fc00::/7", except: ["fd00:77::/112"]}}]
        NetworkPolicy garden/allow-to-dns:
          spec: {egress: [{to: [{}, {}, {}, {}, {ipBlock: {cidr: "fd00:77::a/128"}}]}]}
---
name: "example 9: a dual-stack cluster"
include: [_base.yaml, _garden.yaml]
settings: {ipFamilies: [IPv4, IPv6], services: [10.41.0.0/20, "fd00:77::/112"]}
steps:
  - expect:
      objects:
        NetworkPolicy garden/allow-to-private-networks:
          spec:
            egress:
              $exact:
                - to:
                    - ipBlock: {cidr: 10.0.0.0/8, except: [10.40.0.0/16, 10.41.0.0/20]}
                    - ipBlock: {cidr: 172.16.0.0/12, except: [172.20.0.0/22]}
                    - ipBlock: {cidr: 192.168.0.0/16}
                    - ipBlock: {cidr: 100.64.0.0/10}
                - to: [{ipBlock: {cidr: "fe80::/10"}}, {ipBlock: {cidr: "fc00::/7", except: ["fd00:77::/112"]}}]
        NetworkPolicy garden/allow-to-dns:
          spec: {egress: [{to: [{}, {}, {}, {}, {ipBlock: {cidr: 10.41.0.10/32}}, {ipBlock: {cidr: "fd00:77::a/128"}}]}]}
---
name: "example 10: a whole private range is blocked"
include: [_base.yaml, _garden.yaml]
settings: {blockCIDRs: [192.168.0.0/16, 192.168.9.0/24]}
steps:
  - expect:
      objects:
        NetworkPolicy garden/allow-to-private-networks:
          spec:
            egress:
              - to: [{ipBlock: {cidr: 10.0.0.0/8}}, {ipBlock: {cidr: 172.16.0.0/12}}, {ipBlock: {cidr: 100.64.0.0/10}}]
              - to: {$length: 2}
        NetworkPolicy garden/allow-to-public-networks:
          spec:
            egress:
              - to:
                  - ipBlock: {except: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, 192.168.9.0/24]}
                  - ipBlock: {cidr: "::/0"}
        NetworkPolicy garden/allow-to-blocked-cidrs:
          spec:
            egress: {$exact: [{to: [{ipBlock: {cidr: 192.168.0.0/16}}]}, {to: [{ipBlock: {cidr: 192.168.9.0/24}}]}]}
---
name: a rule with no range left is dropped, since it would open everything
include: [_base.yaml, _garden.yaml]
settings: {blockCIDRs: [0.0.0.0/0, "::/0"]}
steps:
  - expect:
      objects:
        NetworkPolicy garden/allow-to-public-networks: {spec: {policyTypes: [Egress], egress: null}}
        NetworkPolicy garden/allow-to-private-networks: {spec: {policyTypes: [Egress], egress: null}}
  - settings: {blockCIDRs: []}
  - expect:
      objects:
        NetworkPolicy garden/allow-to-blocked-cidrs: {spec: {policyTypes: [Egress], egress: null}}
