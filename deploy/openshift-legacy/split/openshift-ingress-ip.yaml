module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/ingress-ip]
  # ingress: {ingressIPNetworkCIDR: 192.0.2.0/24}
