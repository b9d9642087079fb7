name: "example 11: everything stays until the PlatformConfig is gone, and then goes in reverse"
include: [_platform.yaml, _operator-runs.yaml, _complete.yaml]
steps:
  - patch:
      PlatformConfig config: {metadata: {finalizers: [example.com/hold]}}
  - settings: {action: destroy}
  - advance: 10s
  - expect:
      writes: [delete PlatformConfig config]
      requeues: {bundle: 5s}
      controllers:
        bundle: {status: "destroy is waiting for PlatformConfig config: it is being deleted, and held by example.com/hold"}
      objects:
        PlatformConfig config: {metadata: {deletionTimestamp: {$not: null}}}
        PlatformOperators config: {metadata: {deletionTimestamp: null}}
  - patch:
      PlatformConfig config: {metadata: {finalizers: null}}
  - expect:
      writes:
        - delete PlatformOperators config
        - delete Service tbd-operators-system/platform-config-operator-controller-manager-metrics-service
        - delete Deployment tbd-operators-system/platform-config-operator-controller-manager
        - delete ClusterRoleBinding platform-config-operator-manager-rolebinding
        - delete ClusterRoleBinding platform-config-operator-proxy-rolebinding
        - delete ClusterRole platform-config-operator-manager-role
        - delete ClusterRole platform-config-operator-proxy-role
        - delete ClusterRole platform-config-operator-metrics-reader
        - delete RoleBinding tbd-operators-system/platform-config-operator-leader-election-rolebinding
        - delete Role tbd-operators-system/platform-config-operator-leader-election-role
        - delete ServiceAccount tbd-operators-system/platform-config-operator-controller-manager
        - delete CustomResourceDefinition platformconfigs.deploy.platform.tbd.io
        - delete CustomResourceDefinition platformoperators.deploy.platform.tbd.io
      controllers: {bundle: {status: destroy is complete}}
      objects:
        CustomResourceDefinition platformoperators.deploy.platform.tbd.io: null
        Namespace tbd-operators-system: {status: {phase: Active}}
---
name: "example 12: with nothing installed, destroy is complete at once"
include: [_platform.yaml]
settings: {action: destroy}
steps:
  - expect:
      writes: []
      requeues: {}
      controllers: {bundle: {status: destroy is complete}}
