given:
  - apiVersion: operator.openshift.io/v1
    kind: IngressController
    metadata: {namespace: edge-ops, name: default}
    status:
      conditions:
        - {type: Available, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
        - {type: Degraded, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}
        - {type: Progressing, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}
