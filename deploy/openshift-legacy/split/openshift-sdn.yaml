module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/sdn]
  # network:
  #   networkPluginName: redhat/openshift-ovs-networkpolicy
  #   clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]
  #   serviceNetworkCIDR: 172.30.0.0/16
