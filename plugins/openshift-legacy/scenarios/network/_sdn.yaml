crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/sdn]
  network:
    networkPluginName: redhat/openshift-ovs-subnet
    clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]
    serviceNetworkCIDR: 10.96.0.0/16
