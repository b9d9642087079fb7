given:
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata: {namespace: a, name: node}
    status:
      tags: [{tag: "20", items: [{image: "sha256:aa", dockerImageReference: "reg.test/node@sha256:aa"}]}]
