name: "unidling 1 and 2: only traffic since the idling wakes a workload"
include: [_idle.yaml, _traffic.yaml]
given:
  - {apiVersion: v1, kind: Event, metadata: {namespace: shop, name: traffic}, lastTimestamp: "2026-01-01T07:59:59Z"}
steps:
  - expect:
      writes: []
  - patch:
      Event shop/traffic: {lastTimestamp: "2026-01-01T08:05:00Z"}
  - expect:
      objects:
        Deployment shop/web: {spec: {replicas: 3}}
        Service shop/web: {metadata: {name: web, annotations: null}}
        Endpoints shop/web: {metadata: {name: web, annotations: null}}
  - restart
  - expect:
      writes: []
---
name: "unidling 3: a workload that is gone is dropped"
include: [_idle.yaml, _traffic.yaml]
given:
  - apiVersion: v1
    kind: Service
    metadata:
      namespace: shop
      name: web
      annotations:
        idling.alpha.openshift.io/unidle-targets: '[{"kind":"Deployment","apiVersion":"apps/v1","name":"gone","replicas":3}]'
steps:
  - expect:
      writes: [update Endpoints shop/web, update Service shop/web]
      objects:
        Service shop/web: {metadata: {name: web, annotations: null}}
---
name: "unidling 4: a workload that runs is not scaled"
include: [_idle.yaml, _traffic.yaml]
given:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}, spec: {replicas: 1}}
steps:
  - expect:
      objects:
        Deployment shop/web: {spec: {replicas: 1}}
        Service shop/web: {metadata: {name: web, annotations: null}}
---
name: "unidling 5: a target that cannot be scaled stays in the list, and is tried again"
include: [_idle.yaml, _traffic.yaml]
given:
  - apiVersion: v1
    kind: Service
    metadata:
      namespace: shop
      name: web
      annotations:
        idling.alpha.openshift.io/unidle-targets: >-
          [{"kind":"ReplicationController","name":"old","replicas":2},
          {"kind":"Deployment","group":"apps","name":"web","replicas":3}]
  - apiVersion: v1
    kind: ReplicationController
    metadata: {namespace: shop, name: old, annotations: {idling.alpha.openshift.io/previous-scale: "2"}}
    spec:
      replicas: 0
      template:
        metadata: {labels: {app: old}}
        spec: {containers: [{name: old, image: old}]}
replies:
  api:
    update Deployment/scale shop/web: {status: 403, message: denied by policy}
steps:
  - expect:
      errors:
        shop/web: {$contains: denied by policy}
      objects:
        ReplicationController shop/old: {metadata: {annotations: null}, spec: {replicas: 2}}
        Service shop/web:
          metadata:
            annotations:
              idling.alpha.openshift.io/idled-at: "2026-01-01T08:00:00Z"
              idling.alpha.openshift.io/unidle-targets: {$json: [{kind: Deployment, name: web}]}
  - replies:
      api: {update Deployment/scale shop/web: null}
  - expect:
      objects:
        Deployment shop/web: {spec: {replicas: 3}}
---
name: "unidling: a malformed list is reported on its Service"
include: [_idle.yaml, _traffic.yaml]
given:
  - apiVersion: v1
    kind: Service
    metadata: {namespace: shop, name: web, annotations: {idling.alpha.openshift.io/unidle-targets: "[{"}}
steps:
  - expect:
      writes: []
      events: [{type: Warning, reason: InvalidIdlingAnnotation, object: Service shop/web}]
      errors:
        shop/web: {$contains: is not a list of targets}
