apiVersion: v2
name: davit
description: Runs Kubernetes controllers as sandboxed WebAssembly components
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
