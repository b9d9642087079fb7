name: "serviceaccount 1 and 2: a new namespace gets its accounts, and a deleted one comes back empty"
settings:
  controllers: [openshift.io/serviceaccount]
  serviceAccount: {managedNames: [default, builder, deployer]}
namespaces: [shop]
steps:
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - expect:
      writes: [create ServiceAccount shop/builder, create ServiceAccount shop/deployer]
  - patch:
      ServiceAccount shop/builder: {metadata: {labels: {team: a}}}
  - delete: ServiceAccount shop/builder
  - expect:
      writes: [create ServiceAccount shop/builder]
      objects:
        ServiceAccount shop/builder: {metadata: {name: builder, labels: null, annotations: null, ownerReferences: null}}
---
name: "serviceaccount 3: a namespace that is being deleted gets none"
settings:
  controllers: [openshift.io/serviceaccount]
  serviceAccount: {managedNames: [default, builder, deployer]}
namespaces: [shop]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, finalizers: [example.com/hold]}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: builder}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: deployer}}
steps:
  - delete: Namespace shop
  - expect:
      writes: []
      lists: {ServiceAccount shop: []}
---
name: "serviceaccount 4: an account that exists is left as it is"
settings:
  controllers: [openshift.io/serviceaccount]
  serviceAccount: {managedNames: [default, builder, deployer]}
namespaces: [shop]
given:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: deployer, labels: {team: a}}}
steps:
  - expect:
      writes: [create ServiceAccount shop/builder]
      objects:
        ServiceAccount shop/deployer: {metadata: {labels: {team: a}}}
---
name: "serviceaccount: one refusal does not stop the other names"
settings:
  controllers: [openshift.io/serviceaccount]
  serviceAccount: {managedNames: [builder, deployer]}
namespaces: [shop]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
replies:
  api:
    create ServiceAccount shop/builder: {status: 403, message: denied by policy}
steps:
  - expect:
      writes: [create ServiceAccount shop/deployer]
      errors:
        shop: {$contains: denied by policy}
---
name: "serviceaccount: a list of only `default` is an error"
settings:
  controllers: [openshift.io/serviceaccount]
  serviceAccount: {managedNames: [default]}
steps:
  - expect:
      state: Invalid
      errors:
        settings: {$contains: serviceAccount.managedNames}
