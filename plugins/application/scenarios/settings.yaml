name: an enterpriseUrl without a scheme is refused
settings: {enterpriseUrl: git.acme.test}
steps:
  - expect: {state: Invalid, reason: {$contains: "enterpriseUrl: is not a URL"}}
---
name: a token among the settings is refused, and not shown
settings: {token: a-personal-token}
steps:
  - expect: {state: Invalid, reason: {$contains: "`token`", $not: {$contains: a-personal-token}}}
---
name: an interval that would poll without pause is refused
settings: {notFoundInterval: 0s}
steps:
  - expect: {state: Invalid, reason: {$contains: "notFoundInterval: must be at least 1s"}}
---
name: an argocdUrl without a host is refused
settings: {argocdUrl: /cd}
steps:
  - expect: {state: Invalid, reason: {$contains: "argocdUrl: "}}
---
name: it asks for its API's origin, and for no right to write Applications
include: [_shop.yaml]
steps:
  - expect:
      wants:
        - get, list, watch applications.argoproj.io
        - get, list, watch, create, patch, delete applicationhealths.argocdcommenter.int128.github.io
        - get, list, watch configmaps named argocd-cm
        - patch applicationhealths.argocdcommenter.int128.github.io/status
        - create, patch events
        - HTTP to https://api.github.com
        - a cpu limit of 10s
        - a timeout limit of 6m
