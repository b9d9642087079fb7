given:
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      template:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: migrate, annotations: {template.alpha.openshift.io/wait-for-ready: "True"}}
            spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
