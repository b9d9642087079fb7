# The network plan of openshift.io/sdn. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusternetworks.network.openshift.io
spec:
  group: network.openshift.io
  names: {kind: ClusterNetwork, plural: clusternetworks}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Pods, type: string, jsonPath: .network}
        - {name: Services, type: string, jsonPath: .serviceNetwork}
        - {name: Plugin, type: string, jsonPath: .pluginName}
      schema:
        openAPIV3Schema:
          type: object
          required: [clusterNetworks, serviceNetwork]
          properties:
            clusterNetworks:
              type: array
              items:
                type: object
                required: [CIDR, hostSubnetLength]
                properties:
                  CIDR: {type: string}
                  hostSubnetLength: {type: integer, minimum: 2, maximum: 32}
            network: {type: string}
            hostsubnetlength: {type: integer, minimum: 2, maximum: 32}
            serviceNetwork: {type: string}
            pluginName: {type: string}
            vxlanPort: {type: integer, minimum: 1, maximum: 65535}
            mtu: {type: integer}
