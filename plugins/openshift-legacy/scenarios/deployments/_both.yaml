include: [_web.yaml]
settings:
  controllers: [openshift.io/deploymentconfig, openshift.io/deployer]
