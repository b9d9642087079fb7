given:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      namespace: a
      name: shop
      annotations:
        image.openshift.io/triggers: >-
          [{"from": {"kind": "ImageStreamTag", "name": "shop:prod", "namespace": "images"},
          "fieldPath": "spec.template.spec.containers[?(@.name==\"app\")].image"}]
    spec:
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec: {containers: [{name: proxy, image: proxy}, {name: app, image: old}]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {namespace: images, name: puller}
    rules: [{apiGroups: [image.openshift.io], resources: [imagestreams/layers], verbs: [get]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: images, name: puller}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: puller}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:a"}]
