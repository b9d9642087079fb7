name: "example 18: an App on Enterprise Server signs in once, and an annotation from elsewhere is refused"
include: [_shop.yaml, _running.yaml, _succeeded.yaml, _healthy.yaml]
settings: {enterpriseUrl: "https://git.acme.test", appId: 12, installationId: 55}
secrets: {token: "", privateKey: {file: _key.pem}}
given:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: shop
      annotations: {argocd-commenter.int128.github.io/deployment-url: "https://other.test/repos/acme/shop/deployments/7"}
    spec: {source: {repoURL: "git@git.acme.test:acme/infra.git"}}
replies:
  http:
    POST https://git.acme.test/api/v3/app/installations/55/access_tokens:
      {status: 201, body: {token: an-issued-token, expires_at: "2026-03-02T11:00:00Z"}}
    GET https://git.acme.test/api/v3/repos/acme/infra/commits/*/pulls: {body: [{number: 41}]}
    GET https://git.acme.test/api/v3/repos/acme/infra/pulls/41/files: {body: [{filename: apps/shop/web.yaml}]}
    https://git.acme.test/api/v3/repos/acme/infra/issues/41/comments: {collection: []}
steps:
  - expect:
      http:
        - {method: POST, url: &exchange "https://git.acme.test/api/v3/app/installations/55/access_tokens"}
        - &reused {headers: {authorization: Bearer an-issued-token}}
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
        - *reused
      collections:
        https://git.acme.test/api/v3/repos/acme/infra/issues/41/comments: {$length: 3}
      events:
        - {reason: InvalidDeploymentURL, type: Warning, message: {$contains: other.test}}
        - {reason: CreatedComment}
        - {reason: CreatedComment}
        - {reason: UpdatedLastHealthyRevision}
        - {reason: CreatedComment}
      wants: {$contains: {$contains: "https://git.acme.test"}}
  # A minute before the token expires, it is replaced.
  - advance: 57m
  - patch: {Application argocd/shop: {status: {operationState: {phase: Running, startedAt: "2026-03-02T10:59:00Z"}}}}
  - expect: {http: {$contains: {url: *exchange}}}
  - advance: 1m
---
name: an installation that does not exist loses no notification
include: [_shop.yaml, _running.yaml]
settings: {appId: Iv1.0123456789abcdef, installationId: 55}
secrets: {token: "", privateKey: {file: _key-pkcs8.pem}}
replies:
  http:
    POST https://api.github.com/app/installations/55/access_tokens: {status: 404, body: {message: Not Found}}
steps:
  - expect: {events: [{reason: CreateCommentError, message: {$contains: installation 55 gave no token}}]}
  - secrets: {token: a-personal-token}
  - advance: 2m
  - expect:
      collections:
        https://api.github.com/repos/acme/infra/issues/41/comments: [{body: {$contains: Sync started}}]
---
name: incomplete or unreadable credentials are named, and mending them is enough
include: [_shop.yaml]
secrets: {token: " \n"}
steps:
  - expect: {state: Invalid, reason: {$contains: "no credentials: set `secrets.token`"}, errors: &failing {credentials: {$contains: ""}}, writes: []}
  - settings: {appId: 12}
  - expect: {state: Invalid, reason: {$contains: settings.installationId}, errors: *failing}
  - settings: {installationId: 55}
  - expect: {state: Invalid, reason: {$contains: "secrets.privateKey: a GitHub App needs it"}, errors: *failing}
  - secrets: {privateKey: not a key}
  - advance: 30s
  - expect: {state: Invalid, reason: {$contains: "secrets.privateKey: is not a private key in PEM"}, errors: *failing}
  - secrets: {token: "two words"}
  - advance: 30s
  - expect: {state: Invalid, reason: {$contains: "secrets.token: has spaces"}, errors: *failing, writes: []}
  - secrets: {token: a-personal-token}
  - advance: 30s
  - expect: {writes: [create ApplicationHealth argocd/shop]}
