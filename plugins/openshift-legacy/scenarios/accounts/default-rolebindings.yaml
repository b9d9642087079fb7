name: "default-rolebindings 1 to 4: three bindings are made and kept, but never changed"
settings:
  controllers: [openshift.io/default-rolebindings]
namespaces: [shop]
steps:
  - apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop, finalizers: [example.com/hold]}}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {namespace: shop, name: viewers}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  - expect:
      writes:
        - create RoleBinding shop/system:image-pullers
        - create RoleBinding shop/system:image-builders
        - create RoleBinding shop/system:deployers
      objects:
        RoleBinding shop/system:image-pullers:
          metadata: {annotations: {openshift.io/description: {$contains: empty its subjects}}}
          roleRef: {kind: ClusterRole, name: "system:image-puller"}
          subjects: [{kind: Group, name: "system:serviceaccounts:shop"}]
        RoleBinding shop/system:image-builders:
          roleRef: {name: "system:image-builder"}
          subjects: [{kind: ServiceAccount, namespace: shop, name: builder}]
        RoleBinding shop/system:deployers:
          roleRef: {name: "system:deployer"}
          subjects: [{kind: ServiceAccount, namespace: shop, name: deployer}]
  - patch:
      RoleBinding shop/system:deployers: {subjects: null}
  - delete: RoleBinding shop/viewers
  - expect:
      writes: []
  - delete: RoleBinding shop/system:image-builders
  - expect:
      writes: [create RoleBinding shop/system:image-builders]
  - delete: Namespace shop
  - expect:
      writes: []
      lists: {RoleBinding shop: []}
