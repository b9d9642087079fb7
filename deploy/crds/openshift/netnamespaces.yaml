# A namespace's network ID, given by openshift.io/sdn. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: netnamespaces.network.openshift.io
spec:
  group: network.openshift.io
  names: {kind: NetNamespace, plural: netnamespaces}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: ID, type: integer, jsonPath: .netid}
      schema:
        openAPIV3Schema:
          type: object
          required: [netname, netid]
          properties:
            netname: {type: string}
            netid: {type: integer, minimum: 0, maximum: 16777215}
            egressIPs: {type: array, items: {type: string}}
