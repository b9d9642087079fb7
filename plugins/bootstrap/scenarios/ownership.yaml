name: destroy leaves a namesake that the plugin does not manage
settings:
  action: destroy
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: by-hand}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: by-another}}
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: by-hand}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {namespace: shop, name: by-another, annotations: {bootstrap.davit.dev/another: created}}
steps:
  - expect:
      writes: []
      requeues: {}
      controllers:
        bundle: {status: {$contains: [destroy is complete, "left ConfigMap shop/by-hand: this plugin does not manage it"]}}
---
name: destroy leaves a CRD and a Namespace that were there before, and deletes the rest of what it applied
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
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a}}
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
steps:
  - restart
  - expect:
      objects:
        Namespace shop: {metadata: {annotations: {bootstrap.davit.dev/bootstrap: adopted}}}
  - settings: {action: destroy}
  - expect:
      writes: [delete ConfigMap shop/a, update Namespace shop, update CustomResourceDefinition widgets.example.com]
      controllers: {bundle: {status: {$contains: [destroy is complete, left Namespace shop, left CustomResourceDefinition]}}}
      objects:
        Namespace shop: &kept {metadata: {deletionTimestamp: null, annotations: null}}
        CustomResourceDefinition widgets.example.com: *kept
---
name: a Namespace that someone else has made anew is no longer the plugin's creation
settings:
  action: apply
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
steps:
  - expect: {writes: [create Namespace shop]}
  - stop
  - delete: Namespace shop
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - start
  - settings: {action: destroy}
  - expect:
      objects:
        Namespace shop: {status: {phase: Active}}
---
name: a CRD and a Namespace stay while they hold someone else's custom object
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
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: ours}}
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: theirs}}
  - expect: {writes: {$length: 3}}
  - settings: {action: destroy}
  - expect:
      writes: [delete Widget shop/ours]
      lists: {Widget: [shop/theirs]}
      controllers:
        bundle:
          status: >-
            destroy is complete;
            left CustomResourceDefinition widgets.example.com: Widget shop/theirs would go with it;
            left Namespace shop: Widget shop/theirs would go with it
  - delete: Widget shop/theirs
  - advance: 1m
  - expect:
      writes: [delete Namespace shop, delete CustomResourceDefinition widgets.example.com]
      controllers: {bundle: {status: destroy is complete}}
---
name: an object that another plugin manages too is left to that one, and so is its Namespace
settings:
  action: apply
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: shared}}
steps:
  - patch:
      ConfigMap shop/shared: {metadata: {annotations: {bootstrap.davit.dev/another: adopted}}}
  - settings: {action: destroy}
  - expect:
      controllers: {bundle: {status: {$contains: "left Namespace shop: ConfigMap shop/shared would go with it"}}}
      objects:
        Namespace shop: {status: {phase: Active}}
        ConfigMap shop/shared: {metadata: {annotations: {$exact: {bootstrap.davit.dev/another: adopted}}}}
