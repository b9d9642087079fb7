crds: [../../../../deploy/crds/openshift]
now: 2026-03-01T10:00:00Z
settings:
  controllers: [openshift.io/build]
given:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: a, name: builder}}
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata:
      namespace: a
      name: shop-1
      labels: {openshift.io/build-config.name: shop}
      annotations: {openshift.io/build.number: "1"}
    spec:
      source: {git: {uri: "https://git.test/shop", ref: main}}
      strategy: {type: Docker}
      output: {to: {kind: DockerImage, name: "reg.test/a/shop:v1"}}
