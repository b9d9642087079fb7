name: "templateinstancefinalizer 1 and 5: the objects go, and then this finalizer alone"
include: [_dev.yaml]
steps:
  - patch:
      TemplateInstance a/shop: {metadata: {finalizers: [template.openshift.io/finalizer, example.com/hold]}}
  - expect:
      lists: {ConfigMap a: [a]}
  - delete: TemplateInstance a/shop
  - expect:
      writes: [delete ConfigMap a/a, delete Deployment a/shop-web, update TemplateInstance a/shop]
      lists: {ConfigMap a: [], Deployment a: []}
      objects:
        TemplateInstance a/shop: {metadata: {finalizers: [example.com/hold]}}
---
name: "templateinstancefinalizer 2: an object that is already gone is no obstacle"
include: [_dev.yaml]
steps:
  - delete: [ConfigMap a/a, TemplateInstance a/shop]
  - expect:
      lists: {Deployment a: [], TemplateInstance a: []}
---
name: "templateinstancefinalizer 3: a namesake is spared"
include: [_dev.yaml]
steps:
  - delete: ConfigMap a/a
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: a}}
  - delete: TemplateInstance a/shop
  - expect:
      lists: {ConfigMap a: [a], TemplateInstance a: []}
---
name: "templateinstancefinalizer 4: the instance stays until every delete is allowed"
include: [_dev.yaml]
replies:
  api:
    delete Deployment a/shop-web: {status: 403, message: denied by policy}
steps:
  - delete: TemplateInstance a/shop
  - expect:
      lists: {ConfigMap a: [], TemplateInstance a: [shop]}
      events: [{type: Warning, reason: DeletionFailure, message: {$contains: Deployment a/shop-web}}]
      errors:
        a/shop: {$contains: denied by policy}
  - replies:
      api: {delete Deployment a/shop-web: null}
  - expect:
      lists: {Deployment a: [], TemplateInstance a: []}
---
name: "templateinstancefinalizer: an instance that is deleted half made leaves nothing"
include: [_dev.yaml]
replies:
  api:
    create Deployment a/shop-web: {status: 503, message: not now}
steps:
  - expect:
      lists: {ConfigMap a: [a]}
      errors:
        a/shop: {$contains: not now}
  - delete: TemplateInstance a/shop
  - expect:
      lists: {ConfigMap a: [], TemplateInstance a: []}
