# Roles for tenants and their ServiceAccounts on plain Kubernetes. OpenShift has its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-legacy:view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
# A Route may hold a private key, and a TemplateInstance or a Build a password.
rules:
  - {apiGroups: [apps.openshift.io], resources: [deploymentconfigs, deploymentconfigs/scale], verbs: &read [get, list, watch]}
  - {apiGroups: [image.openshift.io], resources: [imagestreams], verbs: *read}
---
# It has no `status`: the controllers trust what is there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-legacy:edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs, deploymentconfigs/scale]
    verbs: &all [get, list, watch, create, update, patch, delete]
  - {apiGroups: [image.openshift.io], resources: [imagestreams], verbs: *all}
  - {apiGroups: [image.openshift.io], resources: [imagestreams/layers], verbs: [get]}
  - {apiGroups: [route.openshift.io], resources: [routes], verbs: *all}
  - {apiGroups: [template.openshift.io], resources: [templateinstances], verbs: *all}
  - {apiGroups: [build.openshift.io], resources: [builds, buildconfigs], verbs: [get, list, watch]}
---
# Nobody has this until you bind it. A build is a privileged pod that can read every Secret of its namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-legacy:build
rules:
  - apiGroups: [build.openshift.io]
    resources: [builds, buildconfigs]
    verbs: [get, list, watch, create, update, patch, delete]
---
# The three roles that openshift.io/default-rolebindings binds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:image-puller
rules:
  - {apiGroups: [image.openshift.io], resources: [imagestreams/layers], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:image-builder
rules:
  - {apiGroups: [image.openshift.io], resources: [imagestreams/layers], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:deployer
rules:
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch, update, delete]}
  - {apiGroups: [""], resources: [replicationcontrollers/scale], verbs: [get, update]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list, create]}
