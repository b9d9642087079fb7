# The ledger of openshift.io/namespace-security-allocation. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rangeallocations.security.internal.openshift.io
spec:
  group: security.internal.openshift.io
  names: {kind: RangeAllocation, plural: rangeallocations}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Range, type: string, jsonPath: .range}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            range: {type: string, description: "The UIDs that are shared out, as first-last/size."}
            data: {type: string, description: Base64 of a big-endian integer whose bit i says that block i is taken.}
