name: "example 6: a pull request is related by whole segments, globs and renames"
include: [_shop.yaml, _running.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: shop
      annotations: {argocd.argoproj.io/manifest-generate-paths: "../base; /lib/*.libsonnet;"}
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls:
      body: [{number: 1}, {number: 2}, {number: 3}, {number: 4}, {number: 5}, {number: 6}]
    GET https://api.github.com/repos/acme/infra/pulls/1/files?*: {body: [{filename: apps/shop/a.yaml}]}
    GET https://api.github.com/repos/acme/infra/pulls/2/files?*: {body: [{filename: apps/base/k.yaml}]}
    GET https://api.github.com/repos/acme/infra/pulls/3/files?*: {body: [{filename: lib/x.libsonnet}]}
    GET https://api.github.com/repos/acme/infra/pulls/4/files?*: {body: [{filename: old/a.yaml, previous_filename: apps/shop/a.yaml}]}
    GET https://api.github.com/repos/acme/infra/pulls/5/files?*: {body: [{filename: apps/shop-admin/a.yaml}]}
    GET https://api.github.com/repos/acme/infra/pulls/6/files?*: {body: [{filename: lib/sub/x.libsonnet}]}
steps:
  - advance: 1m
  - expect:
      events:
        - {message: reported Running on pull request acme/infra#1}
        - {message: reported Running on pull request acme/infra#2}
        - {message: reported Running on pull request acme/infra#3}
        - {message: reported Running on pull request acme/infra#4}
---
name: "example 7: pages of files are read up to the first match"
include: [_shop.yaml, _running.yaml]
definitions:
  - &a {filename: docs/a.md}
  - &hundred [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a,
      *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a,
      *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a,
      *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/pulls/41/files?per_page=100:
      headers: {link: '<https://api.github.com/repositories/1/pulls/41/files?page=2>; rel="next"'}
      body: *hundred
    GET https://api.github.com/repositories/1/pulls/41/files?page=2:
      headers: {link: '<https://api.github.com/repositories/1/pulls/41/files?page=3>; rel="next"'}
      body: *hundred
    GET https://api.github.com/repositories/1/pulls/41/files?page=3:
      body: [*a, *a, *a, *a, {filename: apps/shop/web.yaml},
        *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
steps:
  - advance: 1m
  - expect:
      http:
        - {url: {$contains: /commits/}}
        - {url: {$contains: /files?per_page=100}}
        - {url: {$contains: /files?page=2}}
        - {url: {$contains: /files?page=3}}
        - {method: GET, url: {$contains: /41/comments}}
        - {method: POST, url: {$contains: /41/comments}}
---
name: "example 8: several sources give one comment a stage, and a fixed chart silences nothing"
include: [_shop.yaml]
steps:
  - patch:
      Application argocd/shop:
        spec:
          source: null
          sources:
            - {repoURL: "https://charts.acme.test", chart: shop}
            - {repoURL: "git@github.com:acme/infra.git", path: apps/shop}
            - {repoURL: "git@github.com:acme/infra.git", path: env/prod}
        status:
          health: {status: Healthy}
          operationState:
            phase: Running
            startedAt: 2026-03-02T10:00:00Z
            operation: {}
            syncResult:
              revision: ""
              revisions: ["1.4.2", aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded, finishedAt: "2026-03-02T10:00:20Z"}}}}
  - advance: 2m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - {body: {$contains: Sync started}}
          - {body: {$contains: Sync succeeded}}
          - {body: {$contains: Healthy}}
      objects: {ApplicationHealth argocd/shop: {status: {lastHealthyRevision: "1.4.2"}}}
  - replies:
      http:
        GET https://api.github.com/repos/acme/infra/pulls/42/files?*: {body: [{filename: env/prod/values.yaml}]}
  - patch:
      Application argocd/shop:
        status:
          operationState:
            startedAt: 2026-03-02T10:02:00Z
            finishedAt: 2026-03-02T10:02:00Z
            syncResult:
              revisions: ["1.4.2", bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb, bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb]
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: {$length: 3}
        https://api.github.com/repos/acme/infra/issues/42/comments: [{body: {$contains: Sync succeeded}}, {body: {$contains: Healthy}}]
---
name: "example 9: a requested branch waits for the commit"
include: [_shop.yaml]
steps:
  - patch:
      Application argocd/shop:
        status: {operationState: {phase: Running, startedAt: "2026-03-02T10:00:00Z", operation: {sync: {revision: main}}}}
  - expect: {http: []}
  - patch:
      Application argocd/shop:
        status: {operationState: {syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}]
---
name: a hydrated Application is followed in the path that it syncs from
include: [_shop.yaml, _running.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    spec:
      source: {repoURL: "https://other.test/acme/infra"}
      sourceHydrator:
        drySource: {repoURL: "https://github.com/acme/infra", path: dry, targetRevision: main}
        syncSource: {path: apps/shop, targetBranch: hydrated}
steps:
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}]
---
name: an Application from another host gets no record
include: [_shop.yaml, _running.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    spec: {source: {repoURL: "https://other.test/acme/infra"}}
steps:
  - expect: {writes: [], http: []}
