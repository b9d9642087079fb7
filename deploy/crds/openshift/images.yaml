# An imported image. That of `sha256:HEX` is named `sha256-HEX`. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: images.image.openshift.io
spec:
  group: image.openshift.io
  names: {kind: Image, plural: images}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Reference, type: string, jsonPath: .dockerImageReference}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
