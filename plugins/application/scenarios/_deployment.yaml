# The Application names Deployment 7.
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: shop
      annotations:
        argocd-commenter.int128.github.io/deployment-url: https://api.github.com/repos/acme/shop/deployments/7
