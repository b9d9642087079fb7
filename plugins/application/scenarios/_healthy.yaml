# It is Healthy at 10:01:30, and by 10:02:00 all is reported.
steps:
  - advance: 70s
  - patch: {Application argocd/shop: {status: {health: {status: Healthy}}}}
  - advance: 30s
