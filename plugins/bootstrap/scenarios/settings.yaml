name: "example 13: an unknown action is refused"
include: [_platform.yaml]
settings: {action: upgrade}
steps:
  - expect: {state: Invalid, reason: {$contains: ["action: ", upgrade]}, writes: []}
---
name: "example 13: an unknown size is refused"
include: [_platform.yaml]
settings: {deploymentSize: huge}
steps:
  - expect: {state: Invalid, reason: {$contains: ["deploymentSize: ", huge]}, writes: []}
---
name: there is no default action
settings: {bundle: tbd-platform}
steps:
  - expect: {state: Invalid, reason: {$contains: missing field `action`}, writes: []}
---
name: there is no default bundle
settings: {action: apply}
steps:
  - expect: {state: Invalid, reason: {$contains: exactly one of}, writes: []}
---
name: two sources of objects are refused
settings: {action: apply, bundle: tbd-platform, manifests: ""}
steps:
  - expect: {state: Invalid, reason: {$contains: exactly one of}, writes: []}
---
name: malformed manifests are refused by line, and their sound part is not applied
settings:
  action: apply
  manifests: |
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    ---
    kind: ConfigMap
    kind: Secret
steps:
  - expect: {state: Invalid, reason: {$contains: "manifests:4: "}, writes: []}
---
name: manifests are read as people save them
settings:
  action: apply
  namespace: shop
  manifests: "\uFEFF# Source: chart/a.yaml\r\n---\r\n\
    apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: a # the first\r\n  annotations:\r\n\
    data:\r\n  text: |\r\n    one\r\n    ---\r\n    two\r\n\
    ---\r\n# Source: chart/empty.yaml\r\n---\r\n\r\n--- # a list\r\n\
    apiVersion: v1\r\nkind: List\r\nitems:\r\n\
    - {apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {k: v}}\r\n\
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, namespace: shop}}\r\n\
    ...\r\n---\r\n{\"apiVersion\": \"v1\", \"kind\": \"ConfigMapList\", \"items\": [{\"metadata\": {\"name\": \"c\"}}]}\r\n\
    ---\r\n{apiVersion: v1, kind: List, items: []}\r\n---\r\n"
steps:
  - expect:
      writes: [create Namespace shop, create ConfigMap shop/a, create Secret shop/b, create ConfigMap shop/c]
      objects:
        ConfigMap shop/a: {data: {text: "one\n---\ntwo\n"}}
        Secret shop/b: {data: {k: {$base64: v}}}
  - restart
  - expect: {writes: []}
---
name: what kubectl get adds to an object is left out
settings:
  action: apply
  manifests: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: a
      namespace: default
      uid: 0b8f7c1e-3d52-4c3b-9a57-6f1f2f6f0c11
      resourceVersion: "4711"
      creationTimestamp: "2020-01-01T00:00:00Z"
      managedFields: [{manager: kubectl, operation: Update}]
      annotations:
        note: kept
        bootstrap.davit.dev/elsewhere: created
        kubectl.kubernetes.io/last-applied-configuration: "{}"
steps:
  - expect:
      writes: [create ConfigMap default/a]
      objects:
        ConfigMap default/a: {metadata: {annotations: {$exact: {note: kept, bootstrap.davit.dev/bootstrap: created}}}}
---
name: it asks for the bundle's kinds and names alone, whatever the action
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
settings:
  action: apply
  objects:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {apiVersion: v1, kind: Namespace, metadata: {name: own}}
    - {apiVersion: v1, kind: Secret, metadata: {namespace: own, name: a}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: b}}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: shop, name: c}}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {namespace: shop, name: d}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: c}
steps:
  - expect: &wants
      wants:
        $unordered:
          - get, list, watch, create, patch, delete customresourcedefinitions.apiextensions.k8s.io named widgets.example.com
          - list widgets.example.com
          - get, list, watch, create, patch, delete namespaces named own
          - get, list, watch, create, patch, delete secrets named a
          - get, list, watch, create, patch, delete configmaps named b in shop
          - get, list, watch, create, patch, delete, escalate, bind roles.rbac.authorization.k8s.io named c in shop
          - get, list, watch, create, patch, delete rolebindings.rbac.authorization.k8s.io named d in shop
  - settings: {action: destroy}
  - expect: *wants
