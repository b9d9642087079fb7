name: "serving-cert 1 and 4: a certificate is issued, and renewed within an hour of its end"
include: [_signer.yaml]
steps:
  - expect:
      writes: [create Secret shop/api-tls, update Service shop/api]
      objects:
        Service shop/api:
          metadata:
            annotations:
              service.alpha.openshift.io/serving-cert-signed-by: first-test-ca
              service.beta.openshift.io/serving-cert-signed-by: first-test-ca
        Secret shop/api-tls:
          type: kubernetes.io/tls
          metadata:
            annotations:
              service.beta.openshift.io/originating-service-name: api
              service.beta.openshift.io/originating-service-uid: {$uid: Service shop/api}
              service.alpha.openshift.io/expiry: "2032-01-01T00:00:00Z"
              service.beta.openshift.io/expiry: "2032-01-01T00:00:00Z"
              openshift.io/owning-component: service-ca
              openshift.io/description: {$contains: api.shop.svc}
            ownerReferences: [{kind: Service, name: api, controller: null}]
          data:
            $exact:
              tls.crt: {$base64: {$matches: "^(-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n){2}$"}}
              tls.key: {$base64: {$matches: ^-----BEGIN RSA PRIVATE KEY-----}}
  - restart
  - expect:
      writes: []
  - stop
  - advance: 729d 23h 20m
  - start
  - expect:
      writes: [update Secret shop/api-tls]
      objects:
        Secret shop/api-tls: {metadata: {annotations: {service.beta.openshift.io/expiry: "2033-12-30T23:20:00Z"}}}
---
name: "serving-cert 2: a headless Service gets one too, and the names are checked on every pass"
include: [_signer.yaml]
given:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: api}, spec: {clusterIP: None}}
steps:
  - expect:
      writes: [create Secret shop/api-tls, update Service shop/api]
  - advance: 1h
  - expect:
      writes: []
---
name: "serving-cert 3: someone else's Secret is untouched, and the count stops at 10"
include: [_signer.yaml]
given:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: api-tls}, stringData: {pin: "1234"}}
steps:
  - expect:
      writes: {$length: 10, $not: {$contains: update Secret shop/api-tls}}
      events: [{type: Warning, reason: ServingCertFailed, object: Service shop/api}]
      errors:
        shop/api: {$contains: was not made for this Service}
      objects:
        Service shop/api:
          metadata:
            annotations:
              service.alpha.openshift.io/serving-cert-generation-error-num: "10"
              service.beta.openshift.io/serving-cert-generation-error-num: "10"
---
name: "serving-cert 5: another CA reissues every Secret"
include: [_signer.yaml]
steps:
  - expect:
      writes: {$length: 2}
  - stop
  - secrets:
      ca: {file: _second-ca.pem}
  - start
  - expect:
      writes: [update Secret shop/api-tls, update Service shop/api]
      objects:
        Service shop/api: {metadata: {annotations: {service.beta.openshift.io/serving-cert-signed-by: second-test-ca}}}
---
name: "serving-cert: a key that is not the CA's parks the controller, naming the setting"
include: [_signer.yaml]
settings:
  serviceServingCert: {signer: {keyFile: other}}
secrets:
  other: {file: _second-ca.pem}
steps:
  - expect:
      state: Invalid
      writes: []
      errors:
        signer: {$contains: [serviceServingCert.signer.keyFile, not that of the CA]}
