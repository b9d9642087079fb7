name: "ingress-ip 1 to 5: addresses are given, run out, are freed, and move with the pool"
settings:
  controllers: [openshift.io/ingress-ip]
  ingress: {ingressIPNetworkCIDR: 192.0.2.0/30}
steps:
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {namespace: shop, name: a}
      spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.2, ports: [{port: 80}]}
  - expect:
      writes: [update Service/status shop/a, update Service shop/a]
      objects:
        Service shop/a: {spec: {externalIPs: [192.0.2.2]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {namespace: shop, name: b}
      spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.2, externalIPs: [203.0.113.7], ports: [{port: 80}]}
  - expect:
      objects:
        Service shop/b:
          spec: {externalIPs: [203.0.113.7, 192.0.2.1]}
          status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
  - advance: 1s
  - apply: {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: c}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
  - expect:
      writes: []
      events: [{type: Warning, reason: IngressIPRangeFull, object: Service shop/c, source: ingressip-controller}]
      errors:
        pool: {$contains: used up}
  - delete: Service shop/a
  - expect:
      objects:
        Service shop/c: {spec: {externalIPs: [192.0.2.2]}}
  - restart
  - expect:
      writes: []
  - settings:
      ingress: {ingressIPNetworkCIDR: 198.51.100.0/29}
  - expect:
      events:
        - {reason: IngressIPReallocated, object: Service shop/b}
        - {reason: IngressIPReallocated, object: Service shop/c}
      objects:
        Service shop/b: {spec: {externalIPs: [203.0.113.7, 198.51.100.1]}}
        Service shop/c: {spec: {externalIPs: [198.51.100.2]}, status: {loadBalancer: {ingress: [{ip: 198.51.100.2}]}}}
---
name: "ingress-ip: of two holders the older keeps an address, and a Service with a class gets none"
settings:
  controllers: [openshift.io/ingress-ip]
  ingress: {ingressIPNetworkCIDR: 192.0.2.0/30}
given:
  - apiVersion: v1
    kind: Service
    metadata: {namespace: shop, name: younger, creationTimestamp: "2025-02-01T00:00:00Z"}
    spec: &spec {type: LoadBalancer, externalIPs: [192.0.2.1], ports: [{port: 80}]}
    status: &status {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
  - apiVersion: v1
    kind: Service
    metadata: {namespace: shop, name: older, creationTimestamp: "2025-01-01T00:00:00Z"}
    spec: *spec
    status: *status
  - apiVersion: v1
    kind: Service
    metadata: {namespace: shop, name: cloud}
    spec: {type: LoadBalancer, loadBalancerClass: example.com/lb, ports: [{port: 80}]}
steps:
  - expect:
      objects:
        Service shop/older: {spec: {externalIPs: [192.0.2.1]}}
        Service shop/younger: {spec: {externalIPs: [192.0.2.2]}}
        Service shop/cloud: {spec: {type: LoadBalancer, externalIPs: null}}
