module: openshift-legacy.wasm
settings:
  controllers: [openshift.io/service-serving-cert]
  serviceServingCert:
    signer: {certFile: ca, keyFile: caKey}
secrets:
  ca: {secret: {name: service-ca, key: tls.crt}}
  caKey: {secret: {name: service-ca, key: tls.key}}
