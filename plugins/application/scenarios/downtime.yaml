name: "example 11: a comment that landed before a crash is not posted again"
include: [_shop.yaml]
given:
  # The record is created with this notification, and every later save fails.
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    status:
      operationState:
        phase: Running
        startedAt: 2026-03-02T10:00:00Z
        operation: {sync: {revision: main}}
        syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
replies:
  api:
    update ApplicationHealth argocd/shop: {status: 503, message: unavailable}
steps:
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}]
      errors: {argocd/shop: {$contains: unavailable}}
  - stop
  - replies: {api: {update ApplicationHealth argocd/shop: null}}
  - start
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: {$length: 1}
      http: {$not: {$contains: {method: POST}}}
      objects: {ApplicationHealth argocd/shop: {metadata: {finalizers: null}}}
---
name: "example 11: a comment that timed out but landed is not posted again"
include: [_shop.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/issues/41/comments?*:
      - body: []
      - body: [{body: "Sync started\r\n\r\n<!-- application-notification:6fd297c3cde49220 -->"}]
    POST https://api.github.com/repos/acme/infra/issues/41/comments: {error: timed out}
steps:
  - expect:
      events: [{reason: CreateCommentError, type: Warning, message: {$contains: timed out}}]
      requeues: {argocd/shop: 10s}
  - advance: 1m
  - expect: {http: [{method: GET}], events: [], requeues: {}}
---
name: "example 12: syncs that succeeded during downtime are reported from the history"
include: [_shop.yaml]
now: 2026-03-02T09:55:00Z
steps:
  - stop
  - advance: 35m
  - patch:
      Application argocd/shop:
        status:
          health: {status: Healthy}
          history:
            - id: 1
              revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
              deployStartedAt: 2026-03-02T10:00:00Z
              deployedAt: 2026-03-02T10:00:20Z
            - id: 2
              revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
              deployStartedAt: 2026-03-02T10:10:00Z
              deployedAt: 2026-03-02T10:10:20Z
          operationState:
            phase: Succeeded
            startedAt: 2026-03-02T10:10:00Z
            finishedAt: 2026-03-02T10:10:20Z
            operation: {}
            syncResult: {revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
  - start
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync succeeded}}]
        https://api.github.com/repos/acme/infra/issues/42/comments: [{body: {$contains: Sync succeeded}}, {body: {$contains: Healthy}}]
---
name: history from before the first sight is never reported, even with no operation to date it by
include: [_shop.yaml, _running.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    status:
      history:
        - {id: 1, revision: &b bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb, deployStartedAt: &first "2026-03-01T08:00:00Z", deployedAt: *first}
        - {id: 2, revision: *b, deployStartedAt: &second "2026-03-01T09:00:00Z", deployedAt: *second}
steps:
  - advance: 1m
  - expect:
      events: [{message: reported Running on pull request acme/infra#41}]
---
name: upstream's record is taken over without a repeat
include: [_shop.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    status:
      operationState:
        phase: Succeeded
        startedAt: 2026-03-02T09:59:00Z
        finishedAt: 2026-03-02T09:59:50Z
        operation: {}
        syncResult: {revision: &a aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  - apiVersion: argocdcommenter.int128.github.io/v1
    kind: ApplicationHealth
    metadata: {namespace: argocd, name: shop}
    spec: {}
    status: {lastHealthyRevision: *a}
steps:
  - patch: {Application argocd/shop: {status: {health: {status: Degraded}}}}
  - advance: 1m
  - expect:
      http: []
      objects: {ApplicationHealth argocd/shop: {metadata: {ownerReferences: [{name: shop, controller: true}]}}}
---
name: a damaged ledger starts anew, and says so
include: [_shop.yaml, _running.yaml]
steps:
  - advance: 1m
  - expect: {}
  - patch: {ApplicationHealth argocd/shop: {metadata: {annotations: {argocd-commenter.int128.github.io/ledger: "{"}}}}
  - expect: {http: [], events: [{reason: LedgerReset, type: Warning}]}
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded}}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}, {body: {$contains: Sync succeeded}}]
---
name: a parent that applies the Application anew wipes no state
include: [_shop.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
steps:
  - expect: {writes: {$not: {$contains: update Application argocd/shop}}}
  - patch: {Application argocd/shop: {metadata: {annotations: null, labels: null}, spec: {source: {targetRevision: main}}}}
  - advance: 1m
  - expect: {writes: [], http: []}
