name: "origin-namespace 1, 3 and 4: the finalizer leaves `spec` alone"
settings:
  controllers: [openshift.io/origin-namespace]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: a}, spec: {finalizers: [openshift.io/origin, kubernetes]}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: b, labels: {team: b}}
    spec: {finalizers: [kubernetes, openshift.io/origin, acme.io/audit]}
  - {apiVersion: v1, kind: Namespace, metadata: {name: c, finalizers: [openshift.io/origin]}}
steps:
  - expect:
      writes: [update Namespace/finalize a, update Namespace/finalize b]
      objects:
        Namespace a: {spec: {finalizers: [kubernetes]}}
        Namespace b: {metadata: {labels: {team: b}}, spec: {finalizers: [acme.io/audit, kubernetes]}}
        Namespace c: {metadata: {finalizers: [openshift.io/origin]}}
---
name: "origin-namespace 2: a namespace that waited only for it disappears"
settings:
  controllers: [openshift.io/origin-namespace]
steps:
  - stop
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: a}, spec: {finalizers: [openshift.io/origin]}}
  - delete: Namespace a
  - expect:
      objects:
        Namespace a: {spec: {finalizers: [openshift.io/origin]}, status: {phase: Terminating}}
  - start
  - expect:
      objects:
        Namespace a: null
