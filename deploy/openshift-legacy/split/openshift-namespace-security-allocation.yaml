module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/namespace-security-allocation]
