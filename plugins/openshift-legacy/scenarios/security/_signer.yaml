now: 2030-01-01T00:00:00Z
settings:
  controllers: [openshift.io/service-serving-cert]
  serviceServingCert:
    signer: {certFile: ca, keyFile: ca}
secrets:
  ca: {file: _first-ca.pem}
given:
  - apiVersion: v1
    kind: Service
    metadata: {namespace: shop, name: api, annotations: {service.beta.openshift.io/serving-cert-secret-name: api-tls}}
    spec: {ports: [{port: 443}]}
varies:
  Secret: [/data/*]
