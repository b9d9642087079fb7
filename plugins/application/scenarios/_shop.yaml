# Application argocd/shop, not yet synced. Pull request 41 brought in commit aaa…, and 42 brought in bbb….
# Deployments 7 and 8 were made at 09:59. POSTs are a second apart, so most steps are followed by an `advance`.
now: 2026-03-02T10:00:00Z
crds: [../../../deploy/crds/applications.yaml, ../../../deploy/crds/applicationhealths.yaml]
secrets: {token: a-personal-token}
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: argocd, name: argocd-cm}, data: {url: "https://cd.acme.test/"}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop, uid: 7c1e0d52-0000-4000-8000-00000000a001}
    spec:
      project: default
      destination: {}
      source: {repoURL: "https://github.com/acme/infra.git", path: apps/shop}
    status: {health: {status: Progressing}}
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {body: [{number: 41}]}
    GET https://api.github.com/repos/acme/infra/commits/b*/pulls: {body: [{number: 42}]}
    GET https://api.github.com/repos/acme/infra/pulls/*/files: {body: [{filename: apps/shop/web.yaml}]}
    https://api.github.com/repos/acme/infra/issues/*/comments: {collection: []}
    GET https://api.github.com/repos/acme/shop/deployments/7: {body: {created_at: "2026-03-02T09:59:00Z"}}
    GET https://api.github.com/repos/acme/shop/deployments/8: {body: {created_at: "2026-03-02T09:59:00Z"}}
    https://api.github.com/repos/acme/shop/deployments/*/statuses: {collection: [], newestFirst: true}
