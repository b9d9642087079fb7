name: the Secret follows its ConfigMap
given:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {namespace: shop, name: a, labels: {mirror: "true"}}
    data: {colour: green, size: "3"}
    binaryData: {logo: /w==}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: unlabelled}, data: {colour: red}}
steps:
  - expect:
      writes: [create Secret shop/a]
      objects:
        Secret shop/a:
          metadata: {ownerReferences: [{kind: ConfigMap, uid: {$uid: ConfigMap shop/a}, controller: true}]}
          data: {colour: {$base64: green}, size: {$base64: "3"}, logo: /w==}
  - patch:
      ConfigMap shop/a: {data: {colour: blue, size: null}}
  - expect:
      writes: [update Secret shop/a]
      objects:
        Secret shop/a: {data: {colour: {$base64: blue}, size: null}}
  - restart
  - expect:
      writes: []
  - delete: ConfigMap shop/a
  - expect:
      objects:
        Secret shop/a: null
---
name: a Secret that is changed or deleted is put back
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, labels: {mirror: "true"}}, data: {colour: green}}
steps:
  - patch:
      Secret shop/a: {data: {colour: cmVk}}
  - expect:
      objects:
        Secret shop/a: {data: {colour: {$base64: green}}}
  - delete: Secret shop/a
  - expect:
      writes: [create Secret shop/a]
---
name: someone else's Secret is left alone
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, labels: {mirror: "true"}}, data: {colour: green}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}, stringData: {pin: "1234"}}
steps:
  - expect:
      writes: []
      errors:
        shop/a: {$contains: belongs to something else}
