# It succeeds at 10:00:20.
steps:
  - advance: 20s
  - patch: {Application argocd/shop: {status: {operationState: {phase: Succeeded, finishedAt: "2026-03-02T10:00:20Z"}}}}
