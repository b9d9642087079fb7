name: "examples 4 and 5: versions wait for every controller, and an upgrade ends in two writes"
include: [_base.yaml, _operands.yaml, _healthy.yaml]
given:
  - apiVersion: config.openshift.io/v1
    kind: ClusterOperator
    metadata: {name: ingress}
    spec: {}
    status:
      versions: &old
        - {name: operator, version: 7.1.0}
        - {name: ingress-controller, version: "router:a"}
        - {name: canary-server, version: "canary:a"}
  - apiVersion: operator.openshift.io/v1
    kind: IngressController
    metadata: {namespace: edge-ops, name: shard}
    status:
      conditions:
        - {type: Available, status: "False", lastTransitionTime: "2026-05-01T08:00:00Z"}
        - {type: Degraded, status: "True", lastTransitionTime: "2026-05-01T08:00:00Z"}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            versions: *old
            conditions:
              $contains:
                - {type: Available, status: "True", reason: IngressAvailable}
                - type: Progressing
                  status: "True"
                  reason: Reconciling
                  message: |-
                    Not all IngressControllers are available.
                    Moving operator to "7.2.0".
                    Moving ingress-controller to "router:b".
                    Moving canary-server to "canary:b".
                - {type: Degraded, status: "False", reason: IngressNotDegraded}
  - advance: 10m
  - patch:
      IngressController edge-ops/shard:
        status:
          conditions:
            - {type: Available, status: "True", lastTransitionTime: "2026-05-01T09:10:00Z"}
            - {type: Degraded, status: "False", lastTransitionTime: "2026-05-01T09:10:00Z"}
  - expect:
      writes: [update ClusterOperator/status ingress, update ClusterOperator/status ingress]
      objects:
        ClusterOperator ingress:
          status:
            versions: [{version: 7.2.0}, {version: "router:b"}, {version: "canary:b"}]
            conditions:
              $contains:
                type: Progressing
                status: "False"
                reason: AsExpected
                message: The IngressControllers are as desired.
                lastTransitionTime: "2026-05-01T09:10:00Z"
---
name: "example 6: a shard alone brings the versions"
include: [_base.yaml, _operands.yaml]
given:
  - apiVersion: operator.openshift.io/v1
    kind: IngressController
    metadata: {namespace: edge-ops, name: shard}
    status:
      conditions:
        - {type: Available, status: "True", lastTransitionTime: "2026-05-01T08:00:00Z"}
        - {type: Degraded, status: "False", lastTransitionTime: "2026-05-01T08:00:00Z"}
        - {type: Progressing, status: "False", lastTransitionTime: "2026-05-01T08:00:00Z"}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            versions: [{version: 7.2.0}, {version: "router:b"}, {version: "canary:b"}]
            conditions:
              $contains:
                - {type: Available, status: "False", reason: IngressDoesNotExist}
                - {type: Progressing, status: "False", reason: AsExpected}
                - {type: Degraded, status: "True", reason: IngressDoesNotExist}
---
name: "example 7: rolling controllers are listed by name, and do not hold the versions back"
include: [_base.yaml, _operands.yaml]
definitions:
  - &rolling
    apiVersion: operator.openshift.io/v1
    kind: IngressController
    status:
      conditions:
        - {type: Available, status: "True", lastTransitionTime: "2026-05-01T08:00:00Z"}
        - {type: Progressing, status: "True", reason: Rolling, lastTransitionTime: "2026-05-01T08:00:00Z"}
given:
  - {<<: *rolling, metadata: {namespace: edge-ops, name: shard}}
  - {<<: *rolling, metadata: {namespace: edge-ops, name: default}}
steps:
  - expect:
      objects:
        ClusterOperator ingress:
          status:
            versions: [{version: 7.2.0}, {version: "router:b"}, {version: "canary:b"}]
            conditions:
              $contains:
                type: Progressing
                status: "True"
                reason: Reconciling
                message: |-
                  IngressController "default" is progressing: Rolling.
                  IngressController "shard" is progressing: Rolling.
