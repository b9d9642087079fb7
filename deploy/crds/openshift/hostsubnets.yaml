# A node's pod subnet, given by openshift.io/sdn. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostsubnets.network.openshift.io
spec:
  group: network.openshift.io
  names: {kind: HostSubnet, plural: hostsubnets}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Address, type: string, jsonPath: .hostIP}
        - {name: Subnet, type: string, jsonPath: .subnet}
      schema:
        openAPIV3Schema:
          type: object
          required: [host, hostIP, subnet]
          properties:
            host: {type: string}
            hostIP: {type: string}
            subnet: {type: string}
            egressIPs: {type: array, items: {type: string}}
            egressCIDRs: {type: array, items: {type: string}}
