name: "examples 1, 2 and 3: garden gets all six"
include: [_base.yaml, _garden.yaml]
definitions:
  - &kube-system {matchLabels: {kubernetes.io/metadata.name: kube-system}}
steps:
  - expect:
      writes:
        - create NetworkPolicy garden/deny-all
        - create NetworkPolicy garden/allow-to-runtime-apiserver
        - create NetworkPolicy garden/allow-to-public-networks
        - create NetworkPolicy garden/allow-to-private-networks
        - create NetworkPolicy garden/allow-to-blocked-cidrs
        - create NetworkPolicy garden/allow-to-dns
      requeues: {}
      objects:
        NetworkPolicy garden/deny-all:
          metadata: {labels: null, annotations: {gardener.cloud/description: {$contains: Denies all}}}
          spec: {$exact: {podSelector: {}, policyTypes: [Ingress, Egress]}}
        NetworkPolicy garden/allow-to-runtime-apiserver:
          spec:
            $exact:
              podSelector: {matchLabels: {networking.gardener.cloud/to-runtime-apiserver: allowed}}
              policyTypes: [Egress]
              egress:
                - to: [{ipBlock: {cidr: 172.20.0.4/32}}, {ipBlock: {cidr: 172.20.0.5/32}}]
                  ports: [{protocol: TCP, port: 6443}]
        NetworkPolicy garden/allow-to-public-networks:
          spec:
            $exact:
              podSelector: {matchLabels: {networking.gardener.cloud/to-public-networks: allowed}}
              policyTypes: [Egress]
              egress:
                - to:
                    - ipBlock:
                        cidr: 0.0.0.0/0
                        except: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, 198.51.100.7/32]
                    - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fc00::/7"]}
        NetworkPolicy garden/allow-to-private-networks:
          spec:
            $exact:
              podSelector: {matchLabels: {networking.gardener.cloud/to-private-networks: allowed}}
              policyTypes: [Egress]
              egress:
                - to:
                    - ipBlock: {cidr: 10.0.0.0/8, except: [10.40.0.0/16, 10.41.0.0/20]}
                    - ipBlock: {cidr: 172.16.0.0/12, except: [172.20.0.0/22]}
                    - ipBlock: {cidr: 192.168.0.0/16}
                    - ipBlock: {cidr: 100.64.0.0/10}
                - to: [{ipBlock: {cidr: "fe80::/10"}}, {ipBlock: {cidr: "fc00::/7"}}]
        NetworkPolicy garden/allow-to-blocked-cidrs:
          spec:
            $exact:
              podSelector: {matchLabels: {networking.gardener.cloud/to-blocked-cidrs: allowed}}
              policyTypes: [Egress]
              egress: [{to: [{ipBlock: {cidr: 198.51.100.7/32}}]}]
        NetworkPolicy garden/allow-to-dns:
          metadata: {annotations: {gardener.cloud/description: {$contains: networking.gardener.cloud/to-dns}}}
          spec:
            $exact:
              podSelector: {matchLabels: {networking.gardener.cloud/to-dns: allowed}}
              policyTypes: [Egress]
              egress:
                - to:
                    - namespaceSelector: *kube-system
                      podSelector: {matchExpressions: [{key: k8s-app, operator: In, values: [kube-dns]}]}
                    - namespaceSelector: *kube-system
                      podSelector: {matchExpressions: [{key: k8s-app, operator: In, values: [node-local-dns]}]}
                    - ipBlock: {cidr: 169.254.20.10/32}
                    - ipBlock: {cidr: "fd30:1319:f1e:230b::1/128"}
                    - ipBlock: {cidr: 10.41.0.10/32}
                  ports:
                    - {protocol: UDP, port: 53}
                    - {protocol: TCP, port: 53}
                    - {protocol: UDP, port: 8053}
                    - {protocol: TCP, port: 8053}
  - restart
  - expect: {writes: []}
---
name: "example 14: changes by others are undone, and their metadata stays"
include: [_base.yaml, _garden.yaml]
steps:
  - patch:
      NetworkPolicy garden/deny-all:
        metadata: {labels: {team: red}, annotations: {note: mine}}
        spec: {podSelector: {matchLabels: {a: b}}, ingress: [{ports: [{port: http, protocol: TCP}]}]}
      NetworkPolicy garden/allow-to-dns:
        metadata: {annotations: {gardener.cloud/description: null}}
      NetworkPolicy garden/allow-to-runtime-apiserver:
        spec:
          egress:
            - to: [{ipBlock: {cidr: 172.20.0.4/32}}, {ipBlock: {cidr: 172.20.0.5/32}}]
              ports: [{protocol: TCP, port: 6443, endPort: 9999}]
  - expect:
      objects:
        NetworkPolicy garden/deny-all:
          metadata: {labels: {team: red}, annotations: {note: mine}}
          spec: &deny-all {$exact: {podSelector: {}, policyTypes: [Ingress, Egress]}}
        NetworkPolicy garden/allow-to-dns:
          metadata: {annotations: {gardener.cloud/description: {$contains: DNS}}}
        NetworkPolicy garden/allow-to-runtime-apiserver:
          spec: {egress: [{ports: [{port: 6443, endPort: null}]}]}
  - delete: NetworkPolicy garden/deny-all
  - expect:
      writes: [create NetworkPolicy garden/deny-all]
      objects:
        NetworkPolicy garden/deny-all: {spec: *deny-all}
