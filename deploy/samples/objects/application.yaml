# The plugin comments on the pull request behind this commit.
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://127.0.0.1/acme/infra.git", path: apps/shop}
  destination: {name: in-cluster, namespace: shop}
# Argo CD writes this.
status:
  health: {status: Progressing}
  operationState:
    phase: Running
    startedAt: "2026-01-01T00:00:00Z"
    operation: {sync: {}}
    syncResult: {revision: 3f786850e387550fdab836ed7e6dc881de23001b}
