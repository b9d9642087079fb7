name: "ingress-to-route 1 to 3: a Route follows its path and its Secret"
include: [_site.yaml]
steps:
  - expect:
      items:
        Route shop:
          - metadata:
              name: {$matches: "^site-[b-z2-9]{5}$"}
              labels: {team: a}
              ownerReferences: [{kind: Ingress, name: site, controller: true}]
            spec:
              host: www.example.com
              path: /
              wildcardPolicy: None
              to: {kind: Service, name: web, weight: 100}
              port: {targetPort: http}
              tls: null
  - apply:
      apiVersion: v1
      kind: Secret
      metadata: {namespace: shop, name: tls}
      type: kubernetes.io/tls
      stringData: {tls.crt: the certificate, tls.key: the key}
  - patch:
      Ingress shop/site: {spec: {tls: [{hosts: [www.example.com], secretName: tls}]}}
  - expect:
      writes: [{$contains: update Route shop/site-}]
      items:
        Route shop:
          - spec:
              tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect, certificate: the certificate, key: the key}
  - restart
  - expect:
      writes: []
  - delete: Secret shop/tls
  - expect:
      lists: {Route shop: []}
      events:
        - type: Normal
          reason: IncompleteIngressToRouteRules
          object: Ingress shop/site
          source: ingress-to-route-controller
---
name: "ingress-to-route 4: a wildcard host, and a path that a Route cannot match"
include: [_site.yaml]
given:
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {namespace: shop, name: site}
    spec:
      rules:
        - host: "*.example.com"
          http:
            paths:
              - {path: /a, pathType: Prefix, backend: &web {service: {name: web, port: {name: http}}}}
              - {path: /b, pathType: Exact, backend: *web}
steps:
  - expect:
      writes: {$length: 1}
      events: [{reason: IncompleteIngressToRouteRules, message: {$contains: "rule 0, path 1"}}]
      items:
        Route shop: [{spec: {host: wildcard.example.com, path: /a, wildcardPolicy: Subdomain}}]
---
name: "ingress-to-route 5: the routers that admit a Route are reported, and a surplus Route goes"
include: [_site.yaml]
given:
  - apiVersion: route.openshift.io/v1
    kind: Route
    metadata:
      namespace: shop
      name: site-q4m8z
      creationTimestamp: "2025-01-01T00:00:00Z"
      ownerReferences: &owners [{apiVersion: networking.k8s.io/v1, kind: Ingress, name: site, controller: true}]
    spec: &spec {host: www.example.com, path: /, to: {kind: Service, name: web, weight: 7}, port: {targetPort: http}}
  - {apiVersion: route.openshift.io/v1, kind: Route, metadata: {namespace: shop, name: site-b, ownerReferences: *owners}, spec: *spec}
steps:
  - expect:
      writes: [delete Route shop/site-b]
  - patch:
      Route shop/site-q4m8z:
        status:
          ingress:
            - {routerCanonicalHostname: edge.example.net, conditions: [{type: Admitted, status: "True"}]}
            - {routerCanonicalHostname: other.example.net, conditions: [{type: Admitted, status: "False"}]}
  - expect:
      objects:
        Ingress shop/site: {status: {loadBalancer: {ingress: [{hostname: edge.example.net}]}}}
---
name: "ingress-to-route 6: another controller's class is left to it"
include: [_site.yaml]
given:
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: example.com/nginx}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: shop, name: site}, spec: {ingressClassName: nginx}}
steps:
  - expect:
      writes: []
  - delete: IngressClass nginx
  - apply:
      apiVersion: networking.k8s.io/v1
      kind: IngressClass
      metadata: {name: nginx}
      spec: {controller: openshift.io/ingress-to-route}
  - expect:
      lists: {Route shop: {$length: 1}}
