name: "example 4: labels choose the policies"
include: [_base.yaml, _others.yaml]
steps:
  - expect:
      lists:
        NetworkPolicy mesh: [allow-to-dns, allow-to-runtime-apiserver, deny-all]
        NetworkPolicy edge: [allow-to-dns, deny-all]
        NetworkPolicy shop: []
---
name: "example 5: only annotated policies are deleted"
include: [_base.yaml]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tools, labels: {gardener.cloud/role: extension}}}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {namespace: shop, name: deny-all}
    spec: &hand-made {podSelector: {}, policyTypes: [Ingress]}
steps:
  - expect:
      lists:
        NetworkPolicy tools: {$length: 6}
  - patch:
      Namespace tools: {metadata: {labels: {gardener.cloud/role: istio-system}}}
  - expect:
      writes:
        - delete NetworkPolicy tools/allow-to-public-networks
        - delete NetworkPolicy tools/allow-to-private-networks
        - delete NetworkPolicy tools/allow-to-blocked-cidrs
  - patch:
      Namespace tools: {metadata: {labels: {gardener.cloud/role: null}}}
  - expect:
      writes:
        - delete NetworkPolicy tools/deny-all
        - delete NetworkPolicy tools/allow-to-runtime-apiserver
        - delete NetworkPolicy tools/allow-to-dns
      objects:
        NetworkPolicy shop/deny-all: {spec: {$exact: *hand-made}}
---
name: "example 14: a terminating namespace is left alone"
include: [_base.yaml]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: mesh, labels: {gardener.cloud/role: istio-ingress}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: mesh, name: slow, finalizers: [example.com/hold]}}
steps:
  - expect:
      lists:
        NetworkPolicy mesh: {$length: 3}
  - delete: Namespace mesh
  - expect:
      writes: []
      objects:
        Namespace mesh: {status: {phase: Terminating}}
      lists:
        NetworkPolicy mesh: []
---
name: a selector brings all six, and namespaces outside the grant are passed over
include: [_base.yaml]
namespaces: [team-a, team-c]
settings:
  additionalNamespaceSelectors:
    - matchLabels: {a: b}
    - matchExpressions: [{key: team, operator: Exists}]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-a, labels: {team: a, gardener.cloud/role: istio-system}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-b, labels: {team: b}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-c, labels: {a: c}}}
steps:
  - expect:
      lists:
        NetworkPolicy team-a: {$length: 6}
        NetworkPolicy team-b: []
        NetworkPolicy team-c: []
  - settings: {additionalNamespaceSelectors: [{}]}
  - expect:
      lists:
        NetworkPolicy team-b: []
        NetworkPolicy team-c: {$length: 6}
