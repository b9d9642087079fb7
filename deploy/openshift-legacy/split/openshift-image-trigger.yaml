module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/image-trigger]
  imageTriggerTargets: [deploymentconfigs, buildconfigs]
