settings:
  controllers: ["*"]
  serviceAccount: {managedNames: [builder, deployer]}
  serviceServingCert:
    signer: {certFile: ca, keyFile: ca}
  ingress: {ingressIPNetworkCIDR: 192.0.2.0/24}
  network:
    networkPluginName: redhat/openshift-ovs-networkpolicy
    clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]
    serviceNetworkCIDR: 10.96.0.0/16
  internalRegistryHostname: registry.example.test
  dockerPullSecret: {registryURLs: [registry.example.test]}
  # The demo reaches no registry.
  registryOrigins: []
secrets:
  ca: {file: demo-ca.pem}
