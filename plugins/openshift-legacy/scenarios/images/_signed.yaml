include: [_registry.yaml]
settings:
  controllers: [openshift.io/image-signature-import]
given:
  - apiVersion: image.openshift.io/v1
    kind: Image
    metadata: {name: sha256-8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3}
    dockerImageReference: reg.test/acme/shop@sha256:8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3
replies:
  http:
    https://reg.test/v2/: {headers: {x-registry-supports-signatures: "1"}}
    https://reg.test/extensions/v2/acme/shop/signatures/*:
      body:
        signatures:
          - {schemaVersion: 2, type: atomic, content: c2lnLW9uZQ==}
          - {schemaVersion: 1, type: atomic, content: b2xk}
