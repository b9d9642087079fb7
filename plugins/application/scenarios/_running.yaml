# A sync of commit aaa… starts at 10:00:00.
steps:
  - patch:
      Application argocd/shop:
        status:
          operationState:
            phase: Running
            startedAt: 2026-03-02T10:00:00Z
            operation: {sync: {revision: main}}
            syncResult: {revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
