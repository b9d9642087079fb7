apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: plugins.davit.dev
spec:
  group: davit.dev
  scope: Cluster
  names: {kind: Plugin, plural: plugins, singular: plugin}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Version, type: string, jsonPath: .status.version}
        - {name: Holder, type: string, jsonPath: .status.holder}
        - {name: Last error, type: string, jsonPath: .status.lastError}
      schema:
        openAPIV3Schema:
          description: What a Davit host last reported of a plugin. Changing it has no effect.
          type: object
          properties:
            status:
              type: object
              properties:
                state: {type: string}
                reason: {type: string, description: Why it is not running.}
                version: {type: string}
                digest: {type: string}
                holder: {type: string, description: The replica that holds its Lease.}
                lastError: {type: string}
