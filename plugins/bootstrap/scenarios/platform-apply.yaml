name: "example 1: it installs as far as the operator, and waits for that"
include: [_platform.yaml]
definitions:
  - &selector
    app: platform-config-operator
    app.kubernetes.io/name: platform-config-operator
    app.kubernetes.io/component: platform-config-operator
    app.kubernetes.io/part-of: platform
    app.kubernetes.io/version: v0.0.1
    app.kubernetes.io/instance: manager
    app.kubernetes.io/managed-by: platform-bootstrapper
    app.kubernetes.io/created-by: platform-bootstrapper
    capabilities.tbd.io/capability: platform-config-operator
    capabilities.tbd.io/platform-version: unstable
    capabilities.tbd.io/version: v0.0.1
    control-plane: controller-manager
steps:
  - expect:
      writes:
        - create CustomResourceDefinition platformoperators.deploy.platform.tbd.io
        - create CustomResourceDefinition platformconfigs.deploy.platform.tbd.io
        - create ServiceAccount tbd-operators-system/platform-config-operator-controller-manager
        - create Role tbd-operators-system/platform-config-operator-leader-election-role
        - create RoleBinding tbd-operators-system/platform-config-operator-leader-election-rolebinding
        - create ClusterRole platform-config-operator-metrics-reader
        - create ClusterRole platform-config-operator-proxy-role
        - create ClusterRole platform-config-operator-manager-role
        - create ClusterRoleBinding platform-config-operator-proxy-rolebinding
        - create ClusterRoleBinding platform-config-operator-manager-rolebinding
        - create Deployment tbd-operators-system/platform-config-operator-controller-manager
      requeues: {bundle: 5s}
      controllers:
        bundle:
          status: >-
            apply is waiting for Deployment tbd-operators-system/platform-config-operator-controller-manager:
            its controller has not seen generation 1
      logs: {$contains: {level: info, message: {$contains: is waiting for Deployment}, fields: {apiVersion: apps/v1}}}
      lists: {Service tbd-operators-system: [], PlatformOperators: [], PlatformConfig: []}
      objects:
        ClusterRole platform-config-operator-metrics-reader:
          metadata: {labels: {$length: 11}, ownerReferences: null, finalizers: null}
          rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
        Deployment tbd-operators-system/platform-config-operator-controller-manager:
          metadata: {labels: {$exact: *selector}}
          spec:
            replicas: 1
            selector: {matchLabels: {$exact: *selector}}
            template:
              metadata: {labels: {$exact: *selector}}
              spec: {containers: [{name: kube-rbac-proxy}, {name: manager, command: [/manager]}]}
---
name: "example 1: nothing follows a CRD until it is established"
include: [_platform.yaml]
given:
  # It has the name of the kind, so the server does not establish the bundle's first CRD.
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: rivals.deploy.platform.tbd.io}
    spec:
      group: deploy.platform.tbd.io
      scope: Cluster
      names: {kind: Rival, plural: rivals, listKind: PlatformOperatorsList}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
steps:
  - advance: 10s
  - expect:
      writes: [create CustomResourceDefinition platformoperators.deploy.platform.tbd.io]
      controllers: {bundle: {status: {$contains: its condition Established is not True}}}
---
name: "example 2: the Service and PlatformOperators follow a ready operator"
include: [_platform.yaml, _operator-runs.yaml]
steps:
  - expect:
      writes:
        - create Service tbd-operators-system/platform-config-operator-controller-manager-metrics-service
        - create PlatformOperators config
      controllers:
        bundle: {status: 'apply is waiting for PlatformOperators config: .status.created is not "true"'}
      objects:
        PlatformConfig config: null
        PlatformOperators config:
          metadata: {labels: {$length: 8}}
          spec: {$exact: {namespace: tbd-operators-system}}
        Service tbd-operators-system/platform-config-operator-controller-manager-metrics-service:
          spec:
            selector: {$length: 11, app.kubernetes.io/created-by: null}
            ports: [{name: https, protocol: TCP, port: 8443, targetPort: https}]
---
name: "example 3: each configuration object is waited for, and then nothing changes"
include: [_platform.yaml, _operator-runs.yaml]
steps:
  - expect: {writes: {$length: 2}}
  - patch:
      PlatformOperators config: {status: {created: false}}
  - expect:
      writes: []
      controllers: {bundle: {status: {$contains: waiting for PlatformOperators config}}}
  - patch:
      PlatformOperators config: {status: {created: true}}
  - expect:
      writes: [create PlatformConfig config]
      controllers: {bundle: {status: {$contains: waiting for PlatformConfig config}}}
  - patch:
      PlatformConfig config: {status: {created: true}}
  - advance: 1h
  - expect:
      writes: []
      requeues: {}
      logs: [{message: apply is complete}]
      controllers: {bundle: {status: apply is complete}}
  - restart
  - expect:
      writes: []
      controllers: {bundle: {status: apply is complete}}
---
name: "example 4: the size and a false `local` reach the PlatformConfig"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
settings: {deploymentSize: large, local: false}
steps:
  - expect:
      objects:
        PlatformConfig config:
          spec:
            $exact:
              platform:
                certificates: {namespace: tbd-certificates-system, deploymentSize: large}
                identity: {namespace: tbd-identity-system, deploymentSize: large}
              cloud: {type: aws, local: false}
---
name: "example 5: the defaults are small and local"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
steps:
  - expect:
      objects:
        PlatformConfig config:
          spec:
            platform: {certificates: {deploymentSize: small}, identity: {deploymentSize: small}}
            cloud: {local: true}
---
name: "example 6: a new size changes the PlatformConfig alone"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
steps:
  - settings: {deploymentSize: medium}
  - expect:
      writes: [update PlatformConfig config]
      controllers: {bundle: {status: apply is complete}}
      objects:
        PlatformConfig config:
          spec: {platform: {certificates: {deploymentSize: medium}, identity: {deploymentSize: medium}}}
---
name: "example 7: an old status, or a pod that is not ready, holds back what follows"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
definitions:
  - &operator Deployment tbd-operators-system/platform-config-operator-controller-manager
steps:
  - patch: {*operator : {spec: {minReadySeconds: 1}}}
  - patch: {*operator : {spec: {minReadySeconds: 2}}}
  - patch: {*operator : {spec: {minReadySeconds: 3}}}
  - patch: {*operator : {status: {observedGeneration: 3}}}
  - settings: {deploymentSize: medium}
  - expect:
      writes: []
      controllers: {bundle: {status: {$contains: its controller has not seen generation 4}}}
  - patch: {*operator : {status: {observedGeneration: 4, replicas: 2}}}
  - expect:
      writes: []
      controllers: {bundle: {status: {$contains: 1 of 2 pods are ready}}}
  - patch: {*operator : {status: {replicas: 1}}}
  - expect:
      writes: [update PlatformConfig config]
---
name: "example 8: a deleted binding comes back"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
steps:
  - delete: ClusterRoleBinding platform-config-operator-manager-rolebinding
  - expect:
      writes: [create ClusterRoleBinding platform-config-operator-manager-rolebinding]
      controllers: {bundle: {status: apply is complete}}
---
name: "example 9: a field that another manager has taken is a conflict"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
definitions:
  - &operator Deployment tbd-operators-system/platform-config-operator-controller-manager
steps:
  - patch: {*operator : {spec: {replicas: 3}}}
  - settings: {deploymentSize: medium}
  - expect:
      writes: []
      errors: {bundle: {$contains: [*operator, conflict, .spec.replicas]}}
      controllers: {bundle: {status: {$contains: [apply has stopped, *operator]}}}
      objects: {*operator : {spec: {replicas: 3}}}
---
name: "example 10: without its namespace it gets as far as the CRDs, and tries again"
settings: {action: apply, bundle: tbd-platform}
steps:
  - expect:
      writes:
        - create CustomResourceDefinition platformoperators.deploy.platform.tbd.io
        - create CustomResourceDefinition platformconfigs.deploy.platform.tbd.io
      errors: {bundle: {$contains: ServiceAccount tbd-operators-system/platform-config-operator-controller-manager}}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: tbd-operators-system}}
  - expect:
      writes: {$length: 9}
      controllers: {bundle: {status: {$contains: waiting for Deployment}}}
---
name: a wait of over two minutes for one object is a stall, and goes on
include: [_platform.yaml]
steps:
  - advance: 2m
  - expect:
      controllers: {bundle: {status: {$contains: is waiting for Deployment}}}
  - advance: 1m
  - expect:
      writes: []
      requeues: {bundle: 5s}
      logs: [{level: warn, message: {$contains: has stalled on Deployment}}]
      controllers: {bundle: {status: {$contains: has stalled on Deployment}}}
  - patch:
      Deployment tbd-operators-system/platform-config-operator-controller-manager:
        status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, conditions: [{type: Available, status: "True"}]}
  - expect:
      controllers: {bundle: {status: {$contains: is waiting for PlatformOperators}}}
