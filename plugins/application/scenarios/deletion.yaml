name: "example 17: an Application that is being deleted is inactive once, and never healthy"
include: [_shop.yaml, _deployment.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
steps:
  - patch: {Application argocd/shop: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io/background]}}}
  - delete: Application argocd/shop
  - patch: {Application argocd/shop: {status: {health: {status: Progressing}}}}
  - patch: {Application argocd/shop: {status: {health: {status: Degraded}}}}
  - patch: {Application argocd/shop: {status: {health: {status: Missing}}}}
  - patch:
      Application argocd/shop:
        status:
          operationState: {startedAt: "2026-03-02T10:01:00Z", syncResult: {revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}}
  - patch: {Application argocd/shop: {status: {health: {status: Healthy}}}}
  - advance: 1m
  - patch: {Application argocd/shop: {metadata: {finalizers: null}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: {$length: 3}
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          [{state: inactive, description: "", environment_url: null}, {state: success}, {}, {}]
      http: {$not: {$contains: {url: {$contains: /commits/b}}}}
      objects: {Application argocd/shop: null, ApplicationHealth argocd/shop: null}
---
name: "example 17: an Application deleted while the plugin is down is inactive after the restart"
include: [_shop.yaml, _deployment.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
steps:
  - stop
  - delete: Application argocd/shop
  - advance: 1h
  - expect: {objects: {ApplicationHealth argocd/shop: {}}}
  - start
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          [{state: inactive, log_url: "https://cd.acme.test/applications/shop"}, {state: success}, {}, {}]
      events: [{reason: CreatedDeploymentStatus, source: application-deletion-deployment}]
      objects: {ApplicationHealth argocd/shop: null}
---
name: "example 17: a new Application that starts out Missing is not inactive"
include: [_shop.yaml, _deployment.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    status: {health: {status: Missing}}
steps:
  - patch: {Application argocd/shop: {status: {health: {message: not synced yet}}}}
  - expect: {writes: [create ApplicationHealth argocd/shop], http: []}
---
name: a namesake starts afresh once its predecessor is inactive
include: [_shop.yaml, _deployment.yaml, _running.yaml]
steps:
  - advance: 1m
  - stop
  - delete: Application argocd/shop
  - apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {namespace: argocd, name: shop}
      spec: {project: default, destination: {}, source: {repoURL: "https://github.com/acme/infra.git"}}
  - start
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/shop/deployments/7/statuses: [{state: inactive}, {state: queued}]
      objects:
        ApplicationHealth argocd/shop:
          metadata: {ownerReferences: [{uid: {$uid: Application argocd/shop}}], finalizers: null}
varies: {ApplicationHealth: [/metadata/annotations]}
---
name: a deleted record comes back, and nothing is repeated or made inactive
include: [_shop.yaml, _deployment.yaml, _running.yaml]
steps:
  - advance: 1m
  - delete: ApplicationHealth argocd/shop
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: {$length: 1}
        https://api.github.com/repos/acme/shop/deployments/7/statuses: [{state: queued}]
      objects: {ApplicationHealth argocd/shop: {metadata: {deletionTimestamp: null}}}
---
name: a record is held for ten minutes while GitHub is down, and each item is tried
include: [_shop.yaml, _deployment.yaml, _running.yaml]
steps:
  - advance: 1m
  - replies:
      http:
        GET https://api.github.com/repos/acme/shop/deployments/7/statuses?*: {status: 502}
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded}}}}
  - delete: Application argocd/shop
  - advance: 9m 59s
  - expect: {objects: {ApplicationHealth argocd/shop: {}}}
  - advance: 1s
  - expect:
      events:
        - {reason: NotificationDropped, message: {$contains: Succeeded}}
        - {reason: CreateDeploymentStatusError, message: {$contains: Deleting}}
        - {reason: NotificationDropped, message: {$contains: Deleting}}
      objects: {ApplicationHealth argocd/shop: null}
  - advance: 1m
