name: "example 13: a first install makes the records, and no call to GitHub"
now: 2026-03-02T10:00:00Z
crds: [../../../deploy/crds/applications.yaml, ../../../deploy/crds/applicationhealths.yaml]
secrets: {token: a-personal-token}
definitions:
  - &synced-yesterday
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    spec: {project: default, destination: {}, source: {repoURL: "https://github.com/acme/infra.git"}}
    status:
      health: {status: Healthy}
      operationState:
        phase: Succeeded
        startedAt: 2026-03-01T10:00:00Z
        finishedAt: 2026-03-01T10:00:20Z
        operation: {}
        syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
given:
  - {<<: *synced-yesterday, metadata: {namespace: argocd, name: shop-1}}
  - {<<: *synced-yesterday, metadata: {namespace: argocd, name: shop-2}}
  - {<<: *synced-yesterday, metadata: {namespace: argocd, name: shop-3}}
steps:
  - expect:
      lists: {ApplicationHealth: {$length: 3}}
      http: []
      requeues: {}
  - restart
  - expect: {writes: [], http: []}
