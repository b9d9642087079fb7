name: "example 9: unmanaged CRDs degrade the operator while the gate is on"
include: [_base.yaml, _operands.yaml, _healthy.yaml, _unmanaged.yaml]
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            extension: &intact {$exact: {unmanagedGatewayAPICRDNames: tlsroutes.gateway.networking.k8s.io, other: [1]}}
            conditions:
              $contains:
                type: Degraded
                status: "True"
                reason: GatewayAPICRDsDegraded
                message: {$contains: tlsroutes.gateway.networking.k8s.io}
  - settings: {gatewayAPIEnabled: false}
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            extension: *intact
            conditions: {$contains: {type: Degraded, status: "False", reason: IngressNotDegraded}}
---
name: "example 10: two causes share the reason"
include: [_base.yaml, _operands.yaml, _unmanaged.yaml]
given:
  - apiVersion: operator.openshift.io/v1
    kind: IngressController
    metadata: {namespace: edge-ops, name: default}
    status: {conditions: [{type: Degraded, status: "True", lastTransitionTime: "2026-05-01T08:00:00Z"}]}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains:
                type: Degraded
                status: "True"
                reason: IngressDegradedAndGatewayAPICRDsDegraded
                message: |-
                  IngressController "default" is degraded.
                  The operator does not manage these Gateway API CRDs: tlsroutes.gateway.networking.k8s.io
  - patch:
      IngressController edge-ops/default: {status: {conditions: null}}
  - expect:
      objects:
        ClusterOperator ingress:
          status: {conditions: {$contains: {type: Degraded, status: "True", reason: GatewayAPICRDsDegraded}}}
  - delete: IngressController edge-ops/default
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains: {type: Degraded, status: "True", reason: IngressDoesNotExistAndGatewayAPICRDsDegraded}
---
name: a malformed extension stops writes until it is mended
include: [_base.yaml, _operands.yaml, _healthy.yaml, _unmanaged.yaml]
given:
  - apiVersion: config.openshift.io/v1
    kind: ClusterOperator
    metadata: {name: ingress}
    status: {extension: {unmanagedGatewayAPICRDNames: 7}}
steps:
  - expect:
      writes: []
      errors: {ingress: {$contains: must be a string}}
  - patch:
      ClusterOperator ingress: {status: {extension: {unmanagedGatewayAPICRDNames: ""}}}
  - expect:
      objects:
        ClusterOperator ingress:
          status: {conditions: {$contains: {type: Degraded, status: "False"}}}
---
name: "example 12: mesh mode adds related objects"
include: [_base.yaml, _operands.yaml, _mesh.yaml]
crds: [../../../deploy/crds/subscriptions.yaml]
definitions:
  - &crd {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  - &unapproved {api-approved.kubernetes.io: "unapproved, for a test"}
  - &gateway-api
    group: gateway.networking.k8s.io
    scope: Cluster
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
given:
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {namespace: openshift-operators, name: servicemeshoperator3}
    spec: {name: servicemeshoperator3, source: catalog, sourceNamespace: openshift-operators}
  - <<: *crd
    metadata: {name: gatewayclasses.gateway.networking.k8s.io, annotations: *unapproved}
    spec: {<<: *gateway-api, names: {kind: GatewayClass, plural: gatewayclasses}}
  - <<: *crd
    metadata: {name: gateways.gateway.networking.k8s.io, annotations: *unapproved}
    spec: {<<: *gateway-api, names: {kind: Gateway, plural: gateways}}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            relatedObjects:
              $length: 9
              $contains:
                - {name: openshift-ingress-canary}
                - {group: operators.coreos.com, resource: subscriptions, namespace: openshift-operators, name: servicemeshoperator3}
                - {$exact: {group: gateway.networking.k8s.io, resource: gatewayclasses, name: ""}}
                - {$exact: {group: gateway.networking.k8s.io, resource: gateways, name: ""}}
  - settings: {marketplaceEnabled: false}
  - expect:
      objects:
        ClusterOperator ingress: {status: {relatedObjects: {$length: 6}}}
---
name: mesh mode runs where Subscriptions are not served, and notices what comes later
include: [_base.yaml, _mesh.yaml]
steps:
  - expect:
      objects:
        ClusterOperator ingress: {status: {relatedObjects: {$length: 3}}}
  - apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: openshift-ingress-canary}}
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: istios.sailoperator.io}
        spec:
          group: sailoperator.io
          names: {kind: Istio, plural: istios}
          scope: Cluster
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            relatedObjects:
              $length: 5
              $contains:
                - {name: openshift-ingress-canary}
                - {$exact: {group: sailoperator.io, resource: istios, name: ""}}
