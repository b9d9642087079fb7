name: an Application outside Argo CD's namespace is linked with its own
include: [_shop.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: team, name: cart}
    spec:
      project: default
      destination: {}
      source: {repoURL: "ssh://git@github.com/acme/infra", path: apps}
    status:
      operationState:
        phase: Running
        startedAt: 2026-03-02T10:00:00Z
        operation: {}
        syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
steps:
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - body: {$contains: (https://cd.acme.test/applications/team/cart)}
---
name: without Argo CD's address there is no link, and argocdUrl gives one
include: [_shop.yaml, _deployment.yaml]
steps:
  - delete: ConfigMap argocd/argocd-cm
  - patch:
      Application argocd/shop:
        status:
          operationState:
            phase: Running
            startedAt: 2026-03-02T10:00:00Z
            operation: {}
            syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  - settings: {argocdUrl: "https://other.acme.test/cd"}
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded}}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - body: {$contains: "Sync started: `shop` at"}
          - body: {$contains: (https://other.acme.test/cd/applications/shop)}
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          - {log_url: "https://other.acme.test/cd/applications/shop"}
          - {log_url: null}
