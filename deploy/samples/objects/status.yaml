# The plugin summarises these in ClusterOperator ingress.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-ingress-operator}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-ingress}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec: {domain: apps.example.com}
# On OpenShift the ingress operator writes this. `davit dev` applies it as given.
status:
  conditions:
    - {type: Available, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Progressing, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Degraded, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}
