crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/templateinstance, openshift.io/templateinstancefinalizer]
  waiveRequesterPolicy: true
given:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: maker}
    rules:
      - {apiGroups: ["", apps, batch], resources: [configmaps, deployments, jobs], verbs: [create, get]}
      - {apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [values]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [create]}
      - {apiGroups: [template.openshift.io], resources: [templateconfigs], verbs: [create]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: a, name: maker}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: maker}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: dev}]
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      requester: {username: dev}
      template:
        labels: {app: "${NAME}"}
        parameters: [{name: NAME, value: shop}, {name: "N", value: "3"}]
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: "${NAME}-web"}
            spec:
              replicas: ${{N}}
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}}
                spec: {containers: [{name: web, image: web}]}
