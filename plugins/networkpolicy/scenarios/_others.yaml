given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: mesh, labels: {gardener.cloud/role: istio-ingress}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: edge, labels: {handler.exposureclass.gardener.cloud/name: ""}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {gardener.cloud/role: project}}}
