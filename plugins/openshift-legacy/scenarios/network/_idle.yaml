settings:
  controllers: [openshift.io/unidling]
given:
  - apiVersion: v1
    kind: Service
    metadata: &metadata
      namespace: shop
      name: web
      annotations:
        idling.alpha.openshift.io/idled-at: "2026-01-01T08:00:00Z"
        idling.alpha.openshift.io/unidle-targets: '[{"kind":"Deployment","group":"apps","name":"web","replicas":3}]'
    spec: {ports: [{port: 80}]}
  - {apiVersion: v1, kind: Endpoints, metadata: *metadata}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: web}
    spec:
      replicas: 0
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, image: web}]}
