given:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: shop, name: traffic}
    involvedObject: {kind: Service, namespace: shop, name: web}
    reason: NeedPods
    lastTimestamp: "2026-01-01T08:05:00Z"
