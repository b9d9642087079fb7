# All 21 controllers as one plugin, which then holds all their rights. ../split gives each only its own.
settings:
  controllers: ["*"]
  serviceAccount:
    managedNames: [builder, deployer]
  # ingress: {ingressIPNetworkCIDR: 192.0.2.0/24}
  # network:
  #   networkPluginName: redhat/openshift-ovs-networkpolicy
  #   clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]
  #   serviceNetworkCIDR: 172.30.0.0/16
  serviceServingCert:
    signer: {certFile: ca, keyFile: caKey}
secrets:
  ca: {secret: {name: service-ca, key: tls.crt}}
  caKey: {secret: {name: service-ca, key: tls.key}}
