crds:
  - ../../../deploy/crds/clusteroperators.yaml
  - ../../../deploy/crds/ingresscontrollers.yaml
now: 2026-05-01T09:00:00Z
settings:
  namespace: edge-ops
  operatorReleaseVersion: 7.2.0
  ingressControllerImage: router:b
  canaryImage: canary:b
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: edge-ops}}
