# The plugin puts these in order: the CRD, the Namespace, the role and its binding, and last the Greeting.
settings:
  action: apply
  namespace: greeter
  manifests: |
    apiVersion: samples.davit.dev/v1
    kind: Greeting
    metadata: {name: hello}
    spec: {text: Hello}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: greeter}
    rules: [{apiGroups: [samples.davit.dev], resources: [greetings], verbs: [get, list, watch]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: greeter}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: greeter}
    subjects: [{kind: ServiceAccount, name: default}]
    ---
    apiVersion: v1
    kind: Namespace
    metadata: {name: greeter}
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: greetings.samples.davit.dev}
    spec:
      group: samples.davit.dev
      scope: Namespaced
      names: {kind: Greeting, plural: greetings}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {text: {type: string}}}}}
