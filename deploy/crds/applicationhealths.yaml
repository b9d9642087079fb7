# The records of the application plugin. Apply this, unless argocd-commenter has already installed its own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationhealths.argocdcommenter.int128.github.io
spec:
  group: argocdcommenter.int128.github.io
  names: {kind: ApplicationHealth, plural: applicationhealths}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec: {type: object}
            status:
              type: object
              properties:
                lastHealthyRevision: {type: string}
