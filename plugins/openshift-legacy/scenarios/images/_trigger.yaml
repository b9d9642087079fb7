crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/image-trigger, openshift.io/deploymentconfig]
given:
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata: {namespace: images, name: shop}
    status:
      tags: [{tag: prod, items: [{image: "sha256:aa", dockerImageReference: "reg.test/shop@sha256:aa"}]}]
