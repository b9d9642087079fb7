name: "example 1: a sync gets three comments, and then all is quiet"
include: [_shop.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
steps:
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - body: |-
              Sync started: [`shop`](https://cd.acme.test/applications/shop) at aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa

              <!-- application-notification:6fd297c3cde49220 -->
          - body: {$contains: [Sync succeeded, (https://cd.acme.test/applications/shop)]}
          - body: {$contains: [Healthy, (https://cd.acme.test/applications/shop)]}
      objects:
        ApplicationHealth argocd/shop:
          metadata:
            finalizers: null
            ownerReferences: [{kind: Application, name: shop, controller: true, blockOwnerDeletion: false}]
          status: {lastHealthyRevision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
      events:
        - {reason: CreatedComment, source: application-phase-comment, object: Application argocd/shop}
        - {reason: CreatedComment, source: application-phase-comment}
        - {reason: UpdatedLastHealthyRevision, object: ApplicationHealth argocd/shop}
        - {reason: CreatedComment, source: application-health-comment}
      http:
        $contains:
          method: POST
          headers:
            authorization: Bearer a-personal-token
            accept: application/vnd.github+json
            content-type: application/json
            x-github-api-version: "2022-11-28"
  - patch: {Application argocd/shop: {metadata: {annotations: {touched: "yes"}}}}
  - restart
  - expect: {writes: [], http: [], requeues: {}}
---
name: "example 2: health counts only once the sync has settled, even if it never changed"
include: [_shop.yaml, _running.yaml]
steps:
  - patch: {Application argocd/shop: {status: {health: {status: Healthy}}}}
  - advance: 25s
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded, finishedAt: "2026-03-02T10:00:20Z"}}}}
  - expect: {requeues: {argocd/shop: 25s}}
  - advance: 24s
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}, {body: {$contains: Sync succeeded}}]
  - advance: 1s
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{}, {}, {body: {$contains: Healthy}}]
  - advance: 1m
---
name: "example 2: a rollout that begins after the sync is not called healthy"
include: [_shop.yaml, _running.yaml, _succeeded.yaml]
steps:
  - patch: {Application argocd/shop: {status: {health: {status: Healthy}}}}
  - advance: 20s
  - patch: {Application argocd/shop: {status: {health: {status: Progressing}}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}, {body: {$contains: Sync succeeded}}]
      objects: {ApplicationHealth argocd/shop: {status: null}}
      requeues: {}
---
name: "example 3: health that flaps is reported once each way"
include: [_shop.yaml, _deployment.yaml, _running.yaml, _succeeded.yaml]
steps:
  - advance: 1m
  - &degraded {patch: {Application argocd/shop: {status: {health: {status: Degraded, message: too few replicas}}}}}
  - patch: {Application argocd/shop: {status: {health: {status: Progressing}}}}
  - *degraded
  - patch: {Application argocd/shop: {status: {health: {status: Healthy}}}}
  - *degraded
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - {body: {$contains: Sync started}}
          - {body: {$contains: Sync succeeded}}
          - body: {$contains: ["## Degraded", "\n    too few replicas\n"]}
          - {body: {$contains: Healthy}}
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          - {state: success}
          - {state: failure, description: "Degraded: too few replicas"}
          - {state: in_progress}
          - {state: queued}
---
name: "example 5: a failure lists its details, and its description fits"
include: [_shop.yaml, _deployment.yaml, _running.yaml]
steps:
  - patch:
      Application argocd/shop:
        status:
          operationState:
            phase: Failed
            finishedAt: 2026-03-02T10:00:20Z
            syncResult:
              resources:
                - {group: "", version: v1, kind: Service, namespace: shop, name: fine, status: Synced}
                - {group: "", version: v1, kind: Service, namespace: shop, name: old, status: PruneSkipped}
                - group: apps
                  version: v1
                  kind: Deployment
                  namespace: shop
                  name: web
                  status: SyncFailed
                  message: 展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。展開に失敗しました。
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - {body: {$contains: Sync started}}
          - body: {$matches: "^## Sync failed.*\n\n    PruneSkipped shop/old\n    SyncFailed shop/web: (展開に失敗しました。){30}\n\n<!--"}
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          - {state: failure, description: {$matches: "^Sync failed: SyncFailed shop/web: [展開に失敗しました。]{105}…$"}}
          - {state: queued}
---
name: an error without failed resources gives the operation's message, as code
include: [_shop.yaml, _running.yaml]
steps:
  - patch: {Application argocd/shop: {status: {operationState: {phase: Error, message: "ask\n@acme/team ```"}}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - {body: {$contains: Sync started}}
          - body: {$contains: ["## Sync hit an error", "\n\n    ask @acme/team ```\n"]}
---
name: degraded resources are listed
include: [_shop.yaml, _running.yaml, _succeeded.yaml]
steps:
  - patch:
      Application argocd/shop:
        status:
          health: {status: Degraded, message: not shown}
          resources:
            - {namespace: shop, name: fine, health: {status: Healthy}}
            - {namespace: shop, name: web, health: {status: Degraded, message: crashing}}
            - {name: role, health: {status: Missing}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - {}
          - {}
          - body: {$contains: "\n\n    Degraded shop/web: crashing\n    Missing role\n\n<!--"}
---
name: "example 10: without a pull request nothing is posted"
include: [_shop.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {body: []}
steps:
  - expect:
      http: [{method: GET}, {method: GET}, {method: GET}]
      events: [{reason: UpdatedLastHealthyRevision}]
---
name: "example 10: with commitComments the commit gets the comments"
include: [_shop.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
settings: {commitComments: true}
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {body: []}
    https://api.github.com/repos/acme/infra/commits/*/comments: {collection: []}
steps:
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/commits/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/comments:
          - {body: {$contains: Sync started}}
          - {body: {$contains: Sync succeeded}}
          - {body: {$contains: Healthy}}
---
name: a dry run is no sync
include: [_shop.yaml, _deployment.yaml]
steps:
  - patch:
      Application argocd/shop:
        status:
          health: {status: Healthy}
          operationState:
            phase: Succeeded
            startedAt: 2026-03-02T10:00:00Z
            finishedAt: 2026-03-02T10:00:00Z
            operation: {sync: {dryRun: true}}
            syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  - advance: 1m
  - expect: {http: [], events: []}
