module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/cluster-quota-reconciliation]
