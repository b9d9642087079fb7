name: "example 14: a rate limit holds back every Application, and loses nothing"
include: [_shop.yaml, _running.yaml, _succeeded.yaml]
replies:
  http:
    POST https://api.github.com/repos/acme/infra/issues/41/comments: {status: 403, headers: {retry-after: "90"}, body: {message: Slow down}}
steps:
  - expect: {http: [{}, {}, {}, {method: POST}]}
  - replies: {http: {"POST https://api.github.com/repos/acme/infra/issues/41/comments": null}}
  - apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {namespace: argocd, name: cart, uid: 7c1e0d52-0000-4000-8000-00000000a002}
      spec: {project: default, destination: {}, source: {repoURL: "https://github.com/acme/infra.git"}}
      status:
        operationState:
          phase: Running
          startedAt: 2026-03-02T10:00:20Z
          operation: {}
          syncResult: {revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
  - advance: 69s
  - expect: {http: [], requeues: {argocd/shop: 1s, argocd/cart: 1s}}
  - advance: 2m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}, {body: {$contains: Sync succeeded}}]
        https://api.github.com/repos/acme/infra/issues/42/comments: [{body: {$contains: Sync started}}]
---
name: a rate limit without a time is waited out for twice as long each time
include: [_shop.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {status: 429}
steps:
  - expect: {requeues: {argocd/shop: 1m}}
  - advance: 1m
  - expect: {requeues: {argocd/shop: 2m}}
  - advance: 14m
  - expect: {requeues: {argocd/shop: 15m}, events: []}
---
name: POSTs are a second apart, whichever Application they are for
include: [_shop.yaml, _deployment.yaml, _running.yaml]
steps:
  - expect: {events: [{reason: CreatedComment}]}
  - apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {namespace: argocd, name: cart, uid: 7c1e0d52-0000-4000-8000-00000000a002}
      spec: {project: default, destination: {}, source: {repoURL: "https://github.com/acme/infra.git"}}
      status:
        operationState:
          phase: Running
          startedAt: 2026-03-02T10:00:00Z
          operation: {}
          syncResult: {revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
  - expect: {events: [], requeues: {argocd/shop: 1s, argocd/cart: 2s}}
  - advance: 1s
  - expect: {events: [{reason: CreatedDeploymentStatus}]}
  - advance: 1s
  - expect: {events: [{reason: CreatedComment, object: Application argocd/cart}]}
  - advance: 1m
---
name: a failed look permits no POST, holds back only its own subject, and loses nothing
include: [_shop.yaml, _deployment.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/issues/41/comments?*: {status: 502}
steps:
  - expect:
      collections:
        https://api.github.com/repos/acme/shop/deployments/7/statuses: {$length: 3}
      http: {$not: {$contains: {method: POST, url: {$contains: comments}}}}
      events: {$contains: {reason: CreateCommentError, message: {$contains: "502"}}}
      # Tried at 0, 10, 30 and 70 seconds, and next at 150.
      requeues: {argocd/shop: 30s}
  - replies: {http: {"GET https://api.github.com/repos/acme/infra/issues/41/comments?*": null}}
  - advance: 10m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments:
          - {body: {$contains: Sync started}}
          - {body: {$contains: Sync succeeded}}
          - {body: {$contains: Healthy}}
---
name: a notification is given up after giveUpAfter
include: [_shop.yaml, _running.yaml]
settings: {giveUpAfter: 1m}
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {body: <html>}
steps:
  - advance: 2m
  - expect:
      events: {$contains: {reason: NotificationDropped, type: Warning, message: {$contains: giveUpAfter}}}
      objects: {ApplicationHealth argocd/shop: {metadata: {finalizers: null}}}
      requeues: {}
---
name: a pull request that refuses or fails does not stop the others
include: [_shop.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {body: [{number: 39}, {number: 40}, {number: 41}]}
    POST https://api.github.com/repos/acme/infra/issues/39/comments: {status: 500}
    POST https://api.github.com/repos/acme/infra/issues/40/comments: {status: 410, body: {message: Gone}}
steps:
  - advance: 1m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}]
      events: {$contains: {message: "cannot report Running for pull request acme/infra#40: GitHub answered 410: Gone"}}
  - replies: {http: {"POST https://api.github.com/repos/acme/infra/issues/39/comments": null}}
  - advance: 10m
  - expect: {events: [{message: reported Running on pull request acme/infra#39}], requeues: {}}
---
name: a repository that the token cannot see is warned about once
include: [_shop.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {status: 404, body: {message: Not Found}}
steps:
  - advance: 1m
  - expect: {http: [{}], events: [{reason: CreateCommentError, message: {$contains: "404: Not Found"}}]}
---
name: a status that GitHub finds invalid is sent once more without its URLs
include: [_shop.yaml, _deployment.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {body: []}
    POST https://api.github.com/repos/acme/shop/deployments/7/statuses: {status: 422, body: {message: Validation Failed}}
steps:
  - advance: 1m
  - expect:
      http: [{}, {}, {method: POST, body: {log_url: {$contains: shop}}}, {method: GET}, {method: POST, body: {log_url: null}}]
      events: [{reason: CreateDeploymentStatusError, message: {$contains: "422"}}]
---
name: a redirect is followed within the API, and nowhere else
include: [_shop.yaml, _running.yaml]
replies:
  http:
    GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {status: 301, headers: {location: "https://other.test/pulls"}}
    POST https://api.github.com/repos/acme/infra/issues/41/comments: {status: 307, headers: {location: /repositories/1/issues/41/comments}}
    GET https://api.github.com/repos/acme/infra/issues/41/comments?*: {status: 301, headers: {location: /repositories/1/issues/41/comments}}
    https://api.github.com/repositories/1/issues/41/comments: {collection: []}
    GET https://api.github.com/repositories/1/pulls: {body: [{number: 41}]}
steps:
  - expect: {http: [{}], events: [{message: {$contains: "outside https://api.github.com"}}]}
  - replies:
      http:
        GET https://api.github.com/repos/acme/infra/commits/a*/pulls: {status: 301, headers: {location: /repositories/1/pulls}}
  - advance: 2m
  - expect:
      collections:
        https://api.github.com/repositories/1/issues/41/comments: [{body: {$contains: Sync started}}]
