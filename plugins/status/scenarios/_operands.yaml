given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: openshift-ingress}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: openshift-ingress-canary}}
