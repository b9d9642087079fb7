steps:
  - expect:
      writes: {$length: 11}
  - patch:
      Deployment tbd-operators-system/platform-config-operator-controller-manager:
        status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, conditions: [{type: Available, status: "True"}]}
