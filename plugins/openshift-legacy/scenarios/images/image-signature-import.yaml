name: "image-signature-import 1 and 5: a signature is copied once, and stays when it is withdrawn"
include: [_signed.yaml]
steps:
  - expect:
      items: &one
        Image:
          - signatures:
              - type: AtomicImageV1
                content: {$base64: sig-one}
                metadata:
                  name: sha256:8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3@23b71df6e425e77294d431c7146f824e9ce7e926c52699d6e6887c4fb334fec6
  - advance: 1h
  - expect:
      writes: []
      http: {$length: 3}
  - replies:
      http:
        https://reg.test/extensions/v2/acme/shop/signatures/*: {body: {signatures: []}}
  - advance: 1h
  - expect:
      items: *one
---
name: "image-signature-import 2: without the extension, the lookaside is read until a 404"
include: [_signed.yaml, _lookaside.yaml]
steps:
  - expect:
      items:
        Image: [{signatures: [{content: {$base64: one}}, {content: {$base64: two}}]}]
---
name: "image-signature-import 3: past the limit, nothing is written"
include: [_signed.yaml, _lookaside.yaml]
given:
  - apiVersion: image.openshift.io/v1
    kind: Image
    metadata: {name: sha256-8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3}
    signatures: [&old {type: AtomicImageV1}, *old, *old, *old, *old, *old, *old, *old, *old]
steps:
  - expect:
      writes: []
      http: {$length: 5}
---
name: "image-signature-import 4: a managed image causes no request"
include: [_signed.yaml]
given:
  - apiVersion: image.openshift.io/v1
    kind: Image
    metadata:
      name: sha256-8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3
      annotations: {openshift.io/image.managed: "true"}
steps:
  - expect:
      http: []
