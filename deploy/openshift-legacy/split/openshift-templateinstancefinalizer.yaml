module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/templateinstancefinalizer]
