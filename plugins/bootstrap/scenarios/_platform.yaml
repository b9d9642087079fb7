settings: {action: apply, bundle: tbd-platform}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tbd-operators-system}}
