name: "sdn 1: the plan is published, and nodes get subnets in its order"
include: [_sdn.yaml]
given:
  - {apiVersion: v1, kind: Node, metadata: {name: n1}, status: {addresses: [{type: InternalIP, address: 192.0.2.11}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: n2}, status: {addresses: [{type: InternalIP, address: 192.0.2.12}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: n3}, status: {addresses: [{type: InternalIP, address: 192.0.2.13}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: n4}, status: {addresses: [{type: InternalIP, address: 192.0.2.14}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: n5}, status: {addresses: [{type: InternalIP, address: 192.0.2.15}]}}
varies:
  # A node whose write fails goes to the back of the queue.
  HostSubnet: [/subnet]
steps:
  - expect:
      objects:
        ClusterNetwork default:
          clusterNetworks: [{CIDR: 10.128.0.0/14, hostSubnetLength: 9}]
          network: 10.128.0.0/14
          hostsubnetlength: 9
          serviceNetwork: 10.96.0.0/16
          pluginName: redhat/openshift-ovs-subnet
          vxlanPort: 4789
      items:
        NetNamespace: []
        HostSubnet:
          - {host: n1, hostIP: 192.0.2.11, subnet: 10.128.0.0/23}
          - {host: n2, subnet: 10.129.0.0/23}
          - {host: n3, subnet: 10.130.0.0/23}
          - {host: n4, subnet: 10.131.0.0/23}
          - {host: n5, subnet: 10.128.2.0/23}
  - restart
  - expect:
      writes: []
---
name: "sdn 2 and 3: a subnet follows its node's address, but not a namesake"
include: [_sdn.yaml]
settings:
  network: {clusterNetworks: [{cidr: 10.40.0.0/16, hostSubnetLength: 8}]}
given:
  - &node
    apiVersion: v1
    kind: Node
    metadata: {name: n1}
    status:
      addresses: [{type: InternalIP, address: 192.0.2.11}]
      conditions: [{type: NetworkUnavailable, status: "True", reason: NoRouteCreated}]
steps:
  - patch:
      Node n1: {status: {addresses: [{type: InternalIP, address: 192.0.2.21}]}}
  - expect:
      objects:
        HostSubnet n1: {hostIP: 192.0.2.21, subnet: 10.40.0.0/24}
        Node n1: {status: {conditions: [{status: "False", reason: RouteCreated}]}}
  - stop
  - delete: Node n1
  - apply: *node
  - start
  - expect:
      writes: [delete HostSubnet n1, create HostSubnet n1, update Node/status n1]
      objects:
        HostSubnet n1: {metadata: {annotations: {pod.network.openshift.io/node-uid: {$uid: Node n1}}}}
---
name: "sdn 4: a node inside the cluster network gets no subnet, and a request by hand gets one"
include: [_sdn.yaml]
given:
  - {apiVersion: v1, kind: Node, metadata: {name: n1}, status: {addresses: [{type: InternalIP, address: 10.129.0.5}]}}
  - apiVersion: network.openshift.io/v1
    kind: HostSubnet
    metadata: {name: router, annotations: {pod.network.openshift.io/assign-subnet: "true"}}
    host: router
    hostIP: 192.0.2.99
    subnet: 0.0.0.0/0
steps:
  - expect:
      events: [{type: Warning, reason: InvalidNodeIP, object: Node n1}]
      errors:
        n1: {$contains: inside a cluster network}
      items:
        HostSubnet: [{metadata: {name: router, annotations: null}, subnet: 10.128.0.0/23}]
---
name: "sdn 5: networks are joined and isolated"
include: [_sdn.yaml]
settings:
  network: {networkPluginName: redhat/openshift-ovs-multitenant}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: a}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: b}}
  - {apiVersion: network.openshift.io/v1, kind: NetNamespace, metadata: {name: a}, netname: a, netid: 4711}
  - {apiVersion: network.openshift.io/v1, kind: NetNamespace, metadata: {name: b}, netname: b, netid: 815}
  - {apiVersion: network.openshift.io/v1, kind: NetNamespace, metadata: {name: gone}, netname: gone, netid: 816}
varies:
  # Any unused ID will do.
  NetNamespace: [/netid]
steps:
  - patch:
      NetNamespace b: {metadata: {annotations: {pod.network.openshift.io/multitenant.change-network: "join:a"}}}
  - expect:
      objects:
        NetNamespace default: {netid: 0}
        NetNamespace gone: null
        NetNamespace b: {metadata: {annotations: null}, netid: 4711}
  - patch:
      NetNamespace b: {metadata: {annotations: {pod.network.openshift.io/multitenant.change-network: isolate}}}
  - expect:
      objects:
        # The four standard namespaces other than `default` have 10 to 13.
        NetNamespace b: {metadata: {annotations: null}, netid: 14}
  - patch:
      NetNamespace b: {metadata: {annotations: {pod.network.openshift.io/multitenant.change-network: "join:nobody"}}}
  - expect:
      writes: []
      events: [{type: Warning, reason: InvalidNetworkChange, object: NetNamespace b}]
      errors:
        b: {$contains: no such NetNamespace}
---
name: "sdn 6: another service network is a start-up error"
include: [_sdn.yaml]
steps:
  - expect:
      writes: [create ClusterNetwork default]
  - stop
  - settings:
      network: {serviceNetworkCIDR: 172.31.0.0/16}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: n1}, status: {addresses: [{type: InternalIP, address: 192.0.2.11}]}}
  - start
  - expect:
      state: Invalid
      writes: []
      errors:
        clusternetwork/default: {$contains: network.serviceNetworkCIDR may never change}
