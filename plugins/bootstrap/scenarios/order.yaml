name: objects go in by group and in their order within it, and come out in reverse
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
    - {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: z}}
    - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}, spec: {clusterIP: None}}
    - apiVersion: batch/v1
      kind: CronJob
      metadata: {namespace: shop, name: nightly}
      spec:
        schedule: "@daily"
        jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
    - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: z}}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: shop, name: web}}
    - {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: a}}
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: web}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a}}
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
steps:
  - expect:
      writes:
        - create CustomResourceDefinition widgets.example.com
        - create Namespace shop
        - create Role shop/web
        - create ServiceAccount shop/web
        - create Secret shop/z
        - create PriorityClass low
        - create ConfigMap shop/a
        - create CronJob shop/nightly
        - create Service shop/web
        - create Widget shop/z
        - create Widget shop/a
      controllers: {bundle: {status: apply is complete}}
  - settings: {action: destroy}
  - expect:
      writes:
        - delete Widget shop/a
        - delete Widget shop/z
        - delete Service shop/web
        - delete CronJob shop/nightly
        - delete ConfigMap shop/a
        - delete PriorityClass low
        - delete Secret shop/z
        - delete ServiceAccount shop/web
        - delete Role shop/web
        - delete Namespace shop
        - delete CustomResourceDefinition widgets.example.com
      controllers: {bundle: {status: destroy is complete}}
---
name: a kind from elsewhere is waited for, and an irregular plural is named
settings:
  action: apply
  objects:
    - {apiVersion: zoo.example.com/v1, kind: Goose, metadata: {namespace: default, name: a}}
steps:
  - expect:
      requeues: {bundle: 5s}
      controllers:
        bundle: {status: "apply is waiting for Goose default/a: the cluster does not serve its kind in zoo.example.com/v1"}
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: geese.zoo.example.com}
      spec:
        group: zoo.example.com
        scope: Namespaced
        names: {kind: Goose, plural: geese}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - advance: 5s
  - expect:
      errors: {bundle: {$contains: "plurals: {Goose.zoo.example.com: geese}"}}
  - settings: {plurals: {Goose.zoo.example.com: geese}}
  - expect:
      writes: [create Goose default/a]
---
name: drift is repaired, other people's fields stay, and only `force` takes a field back
settings:
  action: apply
  objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v, l: w}}
steps:
  - patch:
      ConfigMap default/a: {data: {k: null, theirs: x}}
  - expect:
      objects:
        ConfigMap default/a: &whole {data: {$exact: {k: v, l: w, theirs: x}}}
  - patch:
      ConfigMap default/a: {data: {l: changed}}
  - expect:
      writes: []
      errors: {bundle: {$contains: [cannot apply ConfigMap default/a, conflict]}}
  - settings: {force: true}
  - expect:
      objects:
        ConfigMap default/a: *whole
---
name: an object that is being deleted is made anew once it is gone
settings:
  action: apply
  objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: a, finalizers: [example.com/hold]}}
steps:
  - delete: ConfigMap default/a
  - expect:
      controllers: {bundle: {status: "apply is waiting for ConfigMap default/a: it is being deleted"}}
  - patch:
      ConfigMap default/a: {metadata: {finalizers: null}}
  - expect:
      writes: [create ConfigMap default/a]
---
name: an object that the server stores in another form is not applied for ever
settings:
  action: apply
  objects:
    - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {podSelector: {}, ingress: []}}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: b}, spec: {hard: {cpu: 1000m}}}
varies: {NetworkPolicy: [/metadata/generation]}
steps:
  - expect:
      controllers: {bundle: {status: apply is complete}}
  - advance: 1h
  - expect: {writes: [], requeues: {}}
