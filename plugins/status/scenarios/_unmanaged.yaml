settings: {gatewayAPIEnabled: true}
given:
  - apiVersion: config.openshift.io/v1
    kind: ClusterOperator
    metadata: {name: ingress}
    spec: {}
    status:
      extension: {unmanagedGatewayAPICRDNames: tlsroutes.gateway.networking.k8s.io, other: [1]}
