settings:
  namespace: openshift-ingress-operator
  operatorReleaseVersion: 4.19.0
  ingressControllerImage: registry.example.com/router:4.19.0
  canaryImage: registry.example.com/canary:4.19.0
