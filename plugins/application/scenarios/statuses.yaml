name: "example 4: a Deployment gets three statuses, and none after a self-heal"
include: [_shop.yaml, _deployment.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {namespace: argocd, name: shop}
    status: {summary: {externalURLs: ["Shop|https://shop.acme.test"]}}
steps:
  - expect:
      collections:
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          - {state: success, environment_url: &shop "https://shop.acme.test", log_url: &log "https://cd.acme.test/applications/shop"}
          - {state: in_progress, environment_url: *shop, log_url: *log}
          - {state: queued, environment_url: *shop, log_url: *log, auto_inactive: null, environment: null}
      objects: {ApplicationHealth argocd/shop: {metadata: {finalizers: [argocd-commenter.int128.github.io/notify]}}}
  - advance: 58m
  - patch: {Application argocd/shop: {status: {operationState: {phase: Running, startedAt: "2026-03-02T11:00:00Z", finishedAt: null}}}}
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded, finishedAt: "2026-03-02T11:00:00Z"}}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{}, {}, {}, {body: {$contains: Sync started}}, {body: {$contains: Sync succeeded}}]
        https://api.github.com/repos/acme/shop/deployments/7/statuses: {$length: 3}
      events: {$contains: {reason: DeploymentAlreadyHealthy, type: Normal, source: application-phase-deployment}}
---
name: "example 15: statuses wait for an annotation that comes late"
include: [_shop.yaml, _deployment.yaml, _missing-deployment.yaml, _running.yaml, _succeeded.yaml]
steps:
  - advance: 40s
  - expect: {}
  - advance: 1m
  - expect:
      http: [{url: &seven {$contains: /deployments/7}}, {url: *seven}]
      events: {$contains: {reason: DeploymentNotFound, type: Normal}}
  - advance: 1m
  - patch:
      Application argocd/shop:
        metadata: {annotations: {argocd-commenter.int128.github.io/deployment-url: "https://api.github.com/repos/acme/shop/deployments/8"}}
        status: {health: {status: Healthy}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/shop/deployments/8/statuses: [{state: success}, {state: in_progress}]
      events: {$not: {$contains: {type: Warning}}}
      requeues: {}
---
name: "example 15: a Deployment that never appears is given up"
include: [_shop.yaml, _deployment.yaml, _missing-deployment.yaml, _running.yaml, _succeeded.yaml]
steps:
  - advance: 9m 59s
  - expect: {events: {$not: {$contains: {type: Warning}}}}
  - advance: 30s
  - expect:
      events: [{reason: DeploymentNotFoundRetryTimeout, type: Warning, message: {$contains: /deployments/7}}]
      requeues: {}
  - advance: 1m
---
name: "example 16: an annotation that comes early waits for its own sync"
include: [_shop.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/shop/deployments/9: {body: {created_at: "2026-03-02T12:00:00Z"}}
steps:
  - advance: 1h 59m
  - expect: {}
  - patch:
      Application argocd/shop:
        metadata: {annotations: {argocd-commenter.int128.github.io/deployment-url: "https://api.github.com/repos/acme/shop/deployments/9"}}
  - advance: 1m
  - expect: {http: [{method: GET}, {method: GET}], events: []}
  - patch: {Application argocd/shop: {status: {operationState: {phase: Running, startedAt: "2026-03-02T12:02:00Z", finishedAt: null}}}}
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded, finishedAt: "2026-03-02T12:02:20Z"}}}}
  - advance: 2m
  - expect:
      collections:
        https://api.github.com/repos/acme/shop/deployments/9/statuses: [{state: success}, {state: in_progress}, {state: queued}]
---
name: an Application that goes Missing is inactive, and its recovery is reported
include: [_shop.yaml, _deployment.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
steps:
  - patch: {Application argocd/shop: {status: {health: {status: Missing}}}}
  - patch: {Application argocd/shop: {status: {health: {message: still missing}}}}
  - patch: {Application argocd/shop: {status: {health: {status: Healthy}}}}
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: {$length: 3}
        https://api.github.com/repos/acme/shop/deployments/7/statuses:
          [{state: success}, {state: inactive}, {state: success}, {state: in_progress}, {state: queued}]
---
name: the newest status is the one with the highest ID
include: [_shop.yaml, _deployment.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/shop/deployments/7/statuses?*:
      body: [{id: 1, state: pending, description: null}, {id: 3, state: success}, {id: 2, state: error}]
steps:
  - advance: 1m
  - expect: {events: [{reason: CreatedComment}, {reason: DeploymentAlreadyHealthy}]}
