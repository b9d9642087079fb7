# The plugin keeps six NetworkPolicies in garden, and three in istio-ingress.
apiVersion: v1
kind: Namespace
metadata: {name: garden}
---
apiVersion: v1
kind: Namespace
metadata:
  name: istio-ingress
  labels: {gardener.cloud/role: istio-ingress}
---
# A real API server publishes this itself; one on loopback cannot.
apiVersion: v1
kind: Endpoints
metadata: {name: kubernetes, namespace: default}
subsets:
  - addresses: [{ip: 172.20.0.4}]
    ports: [{name: https, port: 6443, protocol: TCP}]
