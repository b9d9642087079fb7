name: "image-import 1, 2, 3 and 5: a tag is pinned, moves only if scheduled, and keeps its history on a failure"
include: [_registry.yaml, _shop.yaml]
definitions:
  - &first sha256:8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3
  - &second sha256:08f748c23e6ec4ea61ab145e934c9a105d38d5e23a8a6b2798d0d853c2678eaa
  - &prod {name: prod, from: {kind: ImageStreamTag, name: v1}}
varies:
  ImageStream: [/status/tags/*/items/*/generation]
steps:
  - expect:
      writes: [{$contains: create Image}, update ImageStream/status a/shop, update ImageStream a/shop]
      http: {$length: 2}
      objects:
        ImageStream a/shop:
          metadata: {annotations: {openshift.io/image.dockerRepositoryCheck: "2026-01-01T00:00:00Z"}}
          status:
            tags: [{tag: v1, items: [{image: *first, generation: 1, dockerImageReference: {$contains: [reg.test/acme/shop@, *first]}}]}]
        Image sha256-8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3:
          dockerImageLayers: [{name: a, size: 100}]
          dockerImageMetadata: {Architecture: amd64, Config: {User: "7"}, Size: 110}
  - replies:
      http:
        https://reg.test/v2/acme/shop/manifests/1.0:
          body: '{"schemaVersion":2,"config":{"digest":"sha256:53f9efe9ba287aa1a21b0c429c3cebdb9cf36343db5ecd97193c82ee8d6c7ed5","size":10},"layers":[{"digest":"b","size":100}]}'
  - advance: 1h
  - restart
  - expect:
      writes: []
      http: []
  - patch:
      ImageStream a/shop:
        spec:
          tags: [{name: v1, from: {kind: DockerImage, name: "reg.test/acme/shop:1.0"}, importPolicy: {scheduled: true}}, *prod]
  - expect:
      http: []
  - advance: 5m
  - expect:
      writes: [{$contains: create Image}, update ImageStream/status a/shop, update ImageStream a/shop]
      objects:
        ImageStream a/shop:
          status:
            tags:
              - {tag: prod, items: &both [{image: *second}, {image: *first}]}
              - {tag: v1, items: *both}
  - advance: 5m
  - expect:
      writes: []
      http: {$length: 1}
  - patch:
      ImageStream a/shop: {spec: {tags: [{name: v1, from: {kind: DockerImage, name: "reg.test/acme/shop:9.9"}}]}}
  - expect:
      objects:
        ImageStream a/shop:
          status:
            tags:
              - {tag: prod}
              - tag: v1
                items: *both
                conditions: [{type: ImportSuccess, status: "False", reason: NotFound, message: {$contains: "shop:9.9"}}]
---
name: "image-import 4: Legacy takes one child of an index, and PreserveOriginal takes all"
include: [_registry.yaml]
given:
  - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: a, name: shop}, spec: {tags: [{name: v1, from: &multi {kind: DockerImage, name: "reg.test/acme/shop:multi"}}]}}
steps:
  - expect:
      lists:
        Image: [sha256-08f748c23e6ec4ea61ab145e934c9a105d38d5e23a8a6b2798d0d853c2678eaa]
  - patch:
      ImageStream a/shop: {spec: {tags: [{name: v1, from: *multi, importPolicy: {importMode: PreserveOriginal}}]}}
  - expect:
      lists: {Image: {$length: 3}}
      objects:
        ImageStream a/shop:
          status:
            tags:
              - items:
                  - image: sha256:4d8830b9890c7edc4481a343f97e4339540732b72527ab7cd9aeaafcd75aa2f5
                  - image: sha256:08f748c23e6ec4ea61ab145e934c9a105d38d5e23a8a6b2798d0d853c2678eaa
        Image sha256-4d8830b9890c7edc4481a343f97e4339540732b72527ab7cd9aeaafcd75aa2f5:
          dockerImageManifests: [{architecture: arm64}, {architecture: amd64}]
---
name: "image-import 6: the highest tags of a repository are imported, from all its pages"
include: [_registry.yaml]
settings:
  maxImagesBulkImportedPerRepository: 3
given:
  - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: a, name: shop}, spec: {dockerImageRepository: reg.test/acme/shop}}
replies:
  http:
    https://reg.test/v2/acme/shop/tags/list:
      headers: {link: '</v2/acme/shop/tags/list?last=latest>; rel="next"'}
      body: {tags: [zeta, 1.2.0, latest]}
    https://reg.test/v2/acme/shop/tags/list?last=latest: {body: {tags: ["1.2", 2.0.1]}}
    https://reg.test/v2/acme/shop/manifests/*:
      body: '{"schemaVersion":2,"config":{"digest":"sha256:53f9efe9ba287aa1a21b0c429c3cebdb9cf36343db5ecd97193c82ee8d6c7ed5","size":10},"layers":[{"digest":"a","size":100}]}'
steps:
  - expect:
      objects:
        ImageStream a/shop:
          spec: {tags: null}
          status:
            dockerImageRepository: reg.test/acme/shop
            tags: [{tag: "1.2", items: [{}]}, {tag: 2.0.1}, {tag: latest}]
---
name: "image-import: a token is fetched with the namespace's password, and does not follow a redirect"
include: [_registry.yaml, _shop.yaml]
given:
  - apiVersion: v1
    kind: Secret
    metadata: {namespace: a, name: pull}
    type: kubernetes.io/dockerconfigjson
    stringData: {.dockerconfigjson: '{"auths": {"reg.test/acme": {"username": "ci", "password": "secret"}}}'}
replies:
  http:
    https://reg.test/v2/acme/shop/manifests/1.0:
      - {status: 401, headers: {www-authenticate: 'Bearer realm="https://auth.test/token",service="a&b"'}}
      - {status: 307, headers: {location: "https://cdn.test/manifest"}}
    https://auth.test/token: {body: {access_token: granted}}
    https://cdn.test/manifest:
      body: '{"schemaVersion":2,"config":{"digest":"sha256:53f9efe9ba287aa1a21b0c429c3cebdb9cf36343db5ecd97193c82ee8d6c7ed5","size":10},"layers":[{"digest":"a","size":100}]}'
steps:
  - expect:
      http:
        - {url: {$contains: /manifests/}, headers: {accept: {$contains: oci}, authorization: null}}
        - url: https://auth.test/token?service=a%26b&scope=repository%3Aacme%2Fshop%3Apull
          headers: {authorization: Basic Y2k6c2VjcmV0}
        - {url: {$contains: /manifests/}, headers: {authorization: Bearer granted}}
        - {url: "https://cdn.test/manifest", headers: {accept: {$contains: oci}, authorization: null}}
        - {url: {$contains: /blobs/}}
---
name: "image-import: each tag that cannot be imported has its own reason"
include: [_registry.yaml]
settings:
  blockedRegistries: [blocked.test]
  registryOrigins: ["https://reg.test", "https://down.test"]
given:
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata: {namespace: a, name: shop}
    spec:
      tags:
        - {name: a, from: {kind: DockerImage, name: Not A Name}}
        - {name: b, from: {kind: DockerImage, name: blocked.test/shop}}
        - {name: c, from: {kind: DockerImage, name: elsewhere.test/shop}}
        - {name: d, from: {kind: DockerImage, name: down.test/shop}}
        - {name: e, from: {kind: DockerImage, name: "reg.test/acme/shop@sha256:4d8830b9890c7edc4481a343f97e4339540732b72527ab7cd9aeaafcd75aa2f5"}}
        - {name: f, from: {kind: ImageStreamTag, name: f}}
        - {name: g, from: {kind: ImageStreamTag, name: "private:prod", namespace: other}}
        - {name: h, from: {kind: DockerImage, name: "as.test/written:1"}, reference: true}
        - 7
replies:
  http:
    https://down.test/*: {error: connection refused}
    https://reg.test/v2/acme/shop/manifests/sha256:4d8830b9890c7edc4481a343f97e4339540732b72527ab7cd9aeaafcd75aa2f5: {body: something else}
steps:
  - expect:
      objects:
        ImageStream a/shop:
          status:
            tags:
              - {tag: a, conditions: [{reason: Invalid}]}
              - {tag: b, conditions: [{reason: Forbidden}]}
              - {tag: c, conditions: [{reason: Forbidden}]}
              - {tag: d, conditions: [{reason: InternalError}]}
              - {tag: e, conditions: [{reason: InternalError, message: {$contains: in place of}}]}
              - {tag: f, conditions: [{reason: Invalid}]}
              - {tag: g, conditions: [{reason: Forbidden}]}
              - {tag: h, items: [{dockerImageReference: "as.test/written:1", image: ""}]}
---
name: "image-import: a tag of another stream is copied once, when it has an image"
include: [_registry.yaml]
given:
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata: {namespace: a, name: copy}
    spec: {tags: [{name: v1, from: {kind: ImageStreamTag, name: "shop:v1"}}]}
steps:
  - expect:
      requeues: {a/copy: 30s}
  - apply: {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: a, name: shop}, status: {tags: [{tag: v1, items: [{image: one, dockerImageReference: reg.test/one}]}]}}
  - advance: 30s
  - patch:
      ImageStream a/shop: {status: {tags: [{tag: v1, items: [{image: two, dockerImageReference: reg.test/two}]}]}}
  - restart
  - expect:
      objects:
        ImageStream a/copy: {status: {tags: [{items: [{image: one}], conditions: null}]}}
---
name: "image-import: on OpenShift the server imports the tags that are stale"
include: [_registry.yaml, _shop.yaml, ../_native.yaml]
steps:
  - expect:
      writes: []
  - patch:
      ImageStream a/shop: {spec: {tags: [{name: v1, generation: 2, from: {kind: DockerImage, name: shop}}]}}
  - expect:
      writes: [create ImageStreamImport a/made]
      http: []
