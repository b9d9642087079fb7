given:
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata: {namespace: a, name: shop}
    spec:
      tags: [{name: v1, from: {kind: DockerImage, name: "reg.test/acme/shop:1.0"}}]
