module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/serviceaccount]
  serviceAccount:
    managedNames: [builder, deployer]
