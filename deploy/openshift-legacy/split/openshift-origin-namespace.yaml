module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/origin-namespace]
