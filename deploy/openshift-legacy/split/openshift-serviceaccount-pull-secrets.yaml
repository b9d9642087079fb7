module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/serviceaccount-pull-secrets]
