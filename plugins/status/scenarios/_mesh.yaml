settings:
  gatewayAPIEnabled: true
  gatewayAPIControllerEnabled: true
  marketplaceEnabled: true
  operatorLifecycleManagerEnabled: true
