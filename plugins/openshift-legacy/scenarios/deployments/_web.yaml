crds: [../../../../deploy/crds/openshift]
now: 2026-03-01T10:00:00Z
settings:
  controllers: [openshift.io/deploymentconfig]
given:
  - apiVersion: apps.openshift.io/v1
    kind: DeploymentConfig
    metadata: {namespace: a, name: web}
    spec:
      replicas: 3
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: app, image: " web:1 "}]}
