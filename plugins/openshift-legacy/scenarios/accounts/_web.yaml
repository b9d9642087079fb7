settings:
  dockerPullSecret: {registryURLs: [registry.test]}
given:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      namespace: shop
      name: web
      annotations: {openshift.io/internal-registry-pull-secret-ref: web-dockercfg-x7k2p}
