crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/ingress-to-route]
given:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}, spec: {ports: [{name: http, port: 80}]}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {namespace: shop, name: site, labels: {team: a}}
    spec:
      rules:
        - host: www.example.com
          http:
            paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]
