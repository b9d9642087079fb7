# What openshift.io/ingress-to-route makes of an Ingress. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.route.openshift.io
spec:
  group: route.openshift.io
  names: {kind: Route, plural: routes}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Host, type: string, jsonPath: .spec.host}
        - {name: Path, type: string, jsonPath: .spec.path}
        - {name: Service, type: string, jsonPath: .spec.to.name}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [to]
              properties:
                to:
                  type: object
                  required: [name]
                  properties:
                    kind: {type: string, default: Service}
                    name: {type: string}
                    weight: {type: integer, default: 100, minimum: 0, maximum: 256}
                wildcardPolicy: {type: string, default: None, enum: [None, Subdomain, ""]}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
