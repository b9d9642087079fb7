name: "templateinstance 1: the objects are made with their parameters, and recorded"
include: [_dev.yaml]
steps:
  - expect:
      objects:
        Deployment a/shop-web:
          metadata:
            labels: {app: shop, template.openshift.io/template-instance-owner: {$uid: TemplateInstance a/shop}}
            ownerReferences: null
          spec: {replicas: 3}
        TemplateInstance a/shop:
          metadata: {finalizers: [template.openshift.io/finalizer]}
          status:
            pendingObjects: null
            objects:
              - ref: {apiVersion: v1, kind: ConfigMap, namespace: a, name: a}
              - ref: {kind: Deployment, name: shop-web, uid: {$uid: Deployment a/shop-web}}
            conditions: [{type: Ready, status: "True", reason: Created}]
  - delete: ConfigMap a/a
  - restart
  - expect:
      writes: []
---
name: "templateinstance 2: a generated value is the same in every object, and a Secret's value stays text"
include: [_dev.yaml]
given:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: a, name: values}, stringData: {GIVEN: "\"}\n${PW}"}}
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      secret: {name: values}
      template:
        labels: null
        parameters:
          - {name: PW, generate: expression, from: "pw-[a-f0-9]{6}"}
          - {name: GIVEN, generate: expression, from: "[a-z]{6}"}
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {pw: "${PW}", given: "<${GIVEN}>"}}
          # Only with the same value do these two share a name.
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: "${PW}"}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: "${PW}"}}
varies:
  # A seed that was never stored is drawn again.
  Secret: [/data/seed]
  ConfigMap: [/data/pw, /metadata/name, /metadata/uid]
  TemplateInstance: [/status/objects/*/ref/name, /status/objects/*/ref/uid]
steps:
  - expect:
      items:
        ConfigMap a:
          - data: {pw: &pw {$matches: "^pw-[a-f0-9]{6}$"}, given: "<\"}\n${PW}>"}
          - metadata: {name: *pw}
---
name: "templateinstance 3: if the requester may not create one object, none is created"
include: [_dev.yaml]
settings:
  templateResources: [configmaps, secrets, rolebindings.rbac.authorization.k8s.io]
given:
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      template:
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
          - {apiVersion: v1, kind: Secret, metadata: {name: b}}
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: c}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
          - 7
steps:
  - expect:
      writes: [update TemplateInstance/status a/shop]
      objects:
        TemplateInstance a/shop:
          status:
            conditions:
              - type: InstantiateFailure
                status: "True"
                reason: Failed
                message: {$contains: ["Secret b: ", may not create secrets, may not bind clusterroles, does not serve]}
---
name: "templateinstance 4: an object that is someone else's fails the instance, and the others are recorded"
include: [_dev.yaml]
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: b}}
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      template:
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
steps:
  - expect:
      objects:
        TemplateInstance a/shop:
          status:
            objects: [{ref: {name: a}}]
            conditions: [{type: InstantiateFailure, message: {$contains: "ConfigMap b: it already exists"}}]
  - delete: TemplateInstance a/shop
  - expect:
      lists: {ConfigMap a: [b]}
---
name: "templateinstance 5: an instance waits for its Job"
include: [_dev.yaml, _job.yaml]
steps:
  - expect:
      requeues: {a/shop: 5s}
      objects:
        TemplateInstance a/shop: {status: {conditions: [{type: Ready, status: "False", reason: Waiting}]}}
  - patch:
      Job a/migrate:
        status:
          startTime: &time "2026-01-01T00:00:00Z"
          completionTime: *time
          succeeded: 1
          conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
  - advance: 5s
  - expect:
      objects:
        TemplateInstance a/shop: {status: {conditions: [{type: Ready, status: "True"}]}}
---
name: "templateinstance 5: a Job that fails, fails the instance"
include: [_dev.yaml, _job.yaml]
steps:
  - patch:
      Job a/migrate: {status: {failed: 1}}
  - advance: 5s
  - expect:
      requeues: {}
      objects:
        TemplateInstance a/shop:
          status:
            conditions:
              - {type: Ready, status: "False", reason: Failed}
              - {type: InstantiateFailure, status: "True", message: {$contains: Job migrate}}
---
name: "templateinstance 6: only a parameter puts an object in another namespace"
include: [_dev.yaml]
given:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: other, name: maker}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: maker}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: dev}]
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      template:
        parameters: [{name: NS, value: other}, {name: NAME, value: shop}]
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: other, name: here}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: "${NS}", name: there}}
steps:
  - expect:
      lists: {ConfigMap a: [here], ConfigMap other: [there]}
---
name: "templateinstance: without the admission policy, no requester is believed"
include: [_dev.yaml]
settings:
  waiveRequesterPolicy: false
steps:
  - expect:
      writes: [update TemplateInstance/status a/shop]
      objects:
        TemplateInstance a/shop:
          status: {conditions: [{type: InstantiateFailure, message: {$contains: ValidatingAdmissionPolicy}}]}
---
name: "templateinstance: a refusal does not repeat a parameter's value"
include: [_dev.yaml]
given:
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec:
      template:
        labels: null
        parameters: [{name: PW, value: Hunter_2!}]
        objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "${PW}"}}]
steps:
  - expect:
      objects:
        TemplateInstance a/shop:
          status: {conditions: [{message: {$contains: ["ConfigMap ${PW}", metadata.name], $not: {$contains: Hunter}}}]}
---
name: "templateinstance: on OpenShift the server processes the template and vouches for the requester"
include: [_dev.yaml, ../_native.yaml]
settings:
  waiveRequesterPolicy: false
given:
  - apiVersion: template.openshift.io/v1
    kind: TemplateInstance
    metadata: {namespace: a, name: shop}
    spec: {template: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "${NAME}"}}]}}
replies:
  api:
    create Template a/*:
      body: {kind: Template, objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: processed}}]}
steps:
  - expect:
      lists: {ConfigMap a: [processed]}
