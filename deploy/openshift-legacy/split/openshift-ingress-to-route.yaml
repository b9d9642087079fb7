module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/ingress-to-route]
