name: "example 1: an empty cluster gets its operator"
include: [_base.yaml]
steps:
  - expect:
      writes: [create ClusterOperator ingress, update ClusterOperator/status ingress]
      objects:
        ClusterOperator ingress:
          metadata: {labels: null, annotations: null, ownerReferences: null}
          spec: {$exact: {}}
          status:
            conditions:
              - {type: Available, status: "False", reason: IngressDoesNotExist}
              - {type: Progressing, status: "True", reason: Reconciling}
              - {type: Degraded, status: "True", reason: IngressDoesNotExist}
              - {type: Upgradeable, status: "True", reason: IngressControllersUpgradeable, message: null}
              - {type: EvaluationConditionsDetected, status: "False", reason: AsExpected, message: null}
            versions:
              - {name: operator, version: unknown}
              - {name: ingress-controller, version: unknown}
              - {name: canary-server, version: unknown}
            relatedObjects:
              $exact:
                - {group: "", resource: namespaces, name: edge-ops}
                - {group: operator.openshift.io, resource: ingresscontrollers, namespace: edge-ops, name: ""}
                - {group: ingress.operator.openshift.io, resource: dnsrecords, namespace: edge-ops, name: ""}
---
name: "examples 2 and 14: a healthy default takes one write, and a deleted operator comes back"
include: [_base.yaml, _operands.yaml, _healthy.yaml]
given:
  - {apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: ingress}, spec: {}}
steps:
  - expect:
      writes: [update ClusterOperator/status ingress]
      requeues: {}
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              - {type: Available, status: "True", reason: IngressAvailable, lastTransitionTime: "2026-05-01T09:00:00Z"}
              - {type: Progressing, status: "False", reason: AsExpected}
              - {type: Degraded, status: "False", reason: IngressNotDegraded}
              - {type: Upgradeable, status: "True"}
              - {type: EvaluationConditionsDetected, status: "False"}
            versions: &targets
              - {name: operator, version: 7.2.0}
              - {name: ingress-controller, version: "router:b"}
              - {name: canary-server, version: "canary:b"}
            relatedObjects: &related
              $exact:
                - {group: "", resource: namespaces, name: edge-ops}
                - {group: operator.openshift.io, resource: ingresscontrollers, namespace: edge-ops, name: ""}
                - {group: ingress.operator.openshift.io, resource: dnsrecords, namespace: edge-ops, name: ""}
                - {group: "", resource: namespaces, name: openshift-ingress}
                - {group: ingress.operator.openshift.io, resource: dnsrecords, namespace: openshift-ingress, name: ""}
                - {group: "", resource: namespaces, name: openshift-ingress-canary}
  - advance: 1h
  - restart
  - expect: {writes: []}
  - patch:
      ClusterOperator ingress: {status: {extension: {other: 1}}}
  - delete: ClusterOperator ingress
  - expect:
      writes: [create ClusterOperator ingress, update ClusterOperator/status ingress]
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              - {type: Available, status: "True", lastTransitionTime: "2026-05-01T10:00:00Z"}
              - {type: Progressing, status: "False", lastTransitionTime: "2026-05-01T10:00:00Z"}
              - {type: Degraded, status: "False", lastTransitionTime: "2026-05-01T10:00:00Z"}
              - {type: Upgradeable, status: "True", lastTransitionTime: "2026-05-01T10:00:00Z"}
              - {type: EvaluationConditionsDetected, status: "False", lastTransitionTime: "2026-05-01T10:00:00Z"}
            versions: *targets
            relatedObjects: *related
            extension: null
---
name: "example 3: a default that says nothing, or nothing certain, is unknown"
include: [_base.yaml, _operands.yaml]
given:
  - {apiVersion: operator.openshift.io/v1, kind: IngressController, metadata: {namespace: edge-ops, name: default}}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains:
                - {type: Available, status: Unknown, reason: IngressDoesNotHaveAvailableCondition}
                - {type: Progressing, status: "True", reason: Reconciling}
                - {type: Degraded, status: Unknown, reason: IngressDoesNotHaveDegradedCondition}
            versions: [{version: unknown}, {version: unknown}, {version: unknown}]
  - patch:
      IngressController edge-ops/default:
        status:
          conditions:
            - {type: Available, status: Unknown, lastTransitionTime: "2026-05-01T09:00:00Z"}
            - {type: Degraded, status: Unknown, lastTransitionTime: "2026-05-01T09:00:00Z"}
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains:
                - {type: Available, status: Unknown, reason: IngressAvailableStatusUnknown}
                - {type: Degraded, status: Unknown, reason: IngressDegradedStatusUnknown}
---
name: "example 8: a condition's time moves only with its status"
include: [_base.yaml, _operands.yaml]
definitions:
  - &down {type: Available, status: "False", reason: NoRouter, lastTransitionTime: "2026-05-01T08:00:00Z"}
  - &degraded {type: Degraded, status: "True", lastTransitionTime: "2026-05-01T08:00:00Z"}
given:
  - apiVersion: operator.openshift.io/v1
    kind: IngressController
    metadata: {namespace: edge-ops, name: default}
    status:
      conditions: [*down, {<<: *degraded, reason: NoPods, message: none is running}]
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains:
                - {type: Available, status: "False", reason: IngressUnavailable, message: {$contains: NoRouter}}
                - type: Degraded
                  status: "True"
                  reason: IngressDegraded
                  message: {$contains: [NoPods, none is running]}
                  lastTransitionTime: "2026-05-01T09:00:00Z"
  - advance: 30m
  - patch:
      IngressController edge-ops/default: {status: {conditions: [*down, {<<: *degraded, reason: NoDNS}]}}
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains: {type: Degraded, message: {$contains: NoDNS}, lastTransitionTime: "2026-05-01T09:00:00Z"}
  - advance: 15m
  - patch:
      IngressController edge-ops/default:
        status: {conditions: [*down, {type: Degraded, status: "False", lastTransitionTime: "2026-05-01T09:44:00Z"}]}
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains: {type: Degraded, status: "False", lastTransitionTime: "2026-05-01T09:45:00Z"}
---
name: "example 11: objectors are named oldest first"
include: [_base.yaml, _operands.yaml]
definitions:
  - &controller {apiVersion: operator.openshift.io/v1, kind: IngressController}
  - &objections
    conditions:
      - {type: Upgradeable, status: "False", reason: Old, message: mend it, lastTransitionTime: "2026-04-02T00:00:00Z"}
      - {type: EvaluationConditionsDetected, status: "True", reason: Odd, lastTransitionTime: "2026-04-02T00:00:00Z"}
given:
  - <<: *controller
    metadata: {namespace: edge-ops, name: alpha, creationTimestamp: "2026-04-01T00:00:00Z"}
    status: *objections
  - <<: *controller
    metadata: {namespace: edge-ops, name: zeta, creationTimestamp: "2026-03-01T00:00:00Z"}
    status: *objections
  - <<: *controller
    metadata: {namespace: edge-ops, name: default}
    status: {conditions: [{type: Upgradeable, status: Unknown, lastTransitionTime: "2026-04-02T00:00:00Z"}]}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains:
                - type: Upgradeable
                  status: "False"
                  reason: IngressControllersNotUpgradeable
                  message: |-
                    IngressController "zeta" is not upgradeable: Old: mend it.
                    IngressController "alpha" is not upgradeable: Old: mend it.
                - type: EvaluationConditionsDetected
                  status: "True"
                  reason: IngressControllersHaveEvaluationConditions
                  message: {$contains: [zeta, alpha]}
  - delete: [IngressController edge-ops/alpha, IngressController edge-ops/zeta]
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              $contains: {type: Upgradeable, status: "True", message: null}
---
name: "example 13: a foreign condition stays as it is, and ours is put right"
include: [_base.yaml, _operands.yaml, _healthy.yaml]
definitions:
  # Written as no Rust type would write it back.
  - &audited {type: Audited, status: "True", reason: "", lastTransitionTime: "2026-05-01T11:05:00+02:00"}
  - &sound {type: Degraded, status: "False", lastTransitionTime: "2026-05-01T09:00:00Z"}
steps:
  - advance: 10m
  - patch:
      ClusterOperator ingress:
        status:
          conditions: [*audited, {type: Available, status: "False", lastTransitionTime: "2026-05-01T09:05:00Z"}, *sound]
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            conditions:
              - {$exact: *audited}
              - {type: Available, status: "True", reason: IngressAvailable, lastTransitionTime: "2026-05-01T09:10:00Z"}
              - *sound
              - {type: Progressing}
              - {type: Upgradeable}
              - {type: EvaluationConditionsDetected}
