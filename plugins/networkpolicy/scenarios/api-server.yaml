name: "example 11: the resolver's answer adds a rule, and outlives failed lookups"
include: [_base.yaml, _garden.yaml]
settings: {apiServerHost: api.example.test, apiServerPort: 443}
replies: {dns: {api.example.test: null}}
steps:
  - expect:
      lists:
        NetworkPolicy garden:
          [allow-to-blocked-cidrs, allow-to-dns, allow-to-private-networks, allow-to-public-networks, deny-all]
      controllers:
        resolver: {status: {$contains: cannot resolve api.example.test}}
  - replies: {dns: {api.example.test: [203.0.113.9, 203.0.113.10]}}
  - advance: 30s
  - expect:
      writes: [create NetworkPolicy garden/allow-to-runtime-apiserver]
      controllers:
        resolver: {status: null}
      objects:
        NetworkPolicy garden/allow-to-runtime-apiserver:
          spec:
            egress:
              $exact:
                - to: [{ipBlock: {cidr: 172.20.0.4/32}}, {ipBlock: {cidr: 172.20.0.5/32}}]
                  ports: [{protocol: TCP, port: 6443}]
                - to: [{ipBlock: {cidr: 203.0.113.10/32}}, {ipBlock: {cidr: 203.0.113.9/32}}]
                  ports: [{protocol: TCP, port: 443}]
  - replies: {dns: {api.example.test: null}}
  - advance: 1m
  - expect: {writes: []}
  # The answer is lost with the host, which must not take its rule away.
  - restart
  - expect: {writes: []}
  - replies: {dns: {api.example.test: [203.0.113.11]}}
  - advance: 30s
  - expect:
      writes: [update NetworkPolicy garden/allow-to-runtime-apiserver]
      objects:
        NetworkPolicy garden/allow-to-runtime-apiserver:
          spec: {egress: [{}, {to: [{ipBlock: {cidr: 203.0.113.11/32}}]}]}
  - restart
  - expect: {writes: []}
---
name: "example 12: a new address reaches the namespaces that need it"
include: [_base.yaml, _garden.yaml, _others.yaml]
steps:
  - expect: {writes: {$length: 11}}
  - patch:
      Endpoints default/kubernetes:
        subsets:
          - addresses: [{ip: 172.20.0.4}, {ip: 172.20.0.5}, {ip: 172.20.0.6}]
            ports: [{name: https, port: 6443, protocol: TCP}]
  - expect:
      writes:
        $unordered:
          - update NetworkPolicy garden/allow-to-runtime-apiserver
          - update NetworkPolicy mesh/allow-to-runtime-apiserver
      objects:
        NetworkPolicy garden/allow-to-runtime-apiserver: &three
          spec:
            egress:
              - to: [{ipBlock: {cidr: 172.20.0.4/32}}, {ipBlock: {cidr: 172.20.0.5/32}}, {ipBlock: {cidr: 172.20.0.6/32}}]
        NetworkPolicy mesh/allow-to-runtime-apiserver: *three
---
name: "example 13: with no ready address, nothing is open"
include: [_base.yaml, _garden.yaml]
steps:
  - patch:
      Endpoints default/kubernetes:
        subsets:
          - notReadyAddresses: [{ip: 172.20.0.4}, {ip: 172.20.0.5}]
            ports: [{name: https, port: 6443, protocol: TCP}]
  - expect:
      objects:
        NetworkPolicy garden/allow-to-runtime-apiserver: {spec: {policyTypes: [Egress], egress: null}}
  - restart
  - expect: {writes: []}
