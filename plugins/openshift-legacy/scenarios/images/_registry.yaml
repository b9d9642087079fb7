crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/image-import]
  scheduledImageImportMinimumIntervalSeconds: 300
replies:
  http:
    https://reg.test/v2/acme/shop/manifests/*: {status: 404}
    https://reg.test/v2/acme/shop/manifests/1.0: &first
      body: '{"schemaVersion":2,"config":{"digest":"sha256:53f9efe9ba287aa1a21b0c429c3cebdb9cf36343db5ecd97193c82ee8d6c7ed5","size":10},"layers":[{"digest":"a","size":100}]}'
    https://reg.test/v2/acme/shop/manifests/sha256:8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3: *first
    https://reg.test/v2/acme/shop/manifests/sha256:08f748c23e6ec4ea61ab145e934c9a105d38d5e23a8a6b2798d0d853c2678eaa:
      body: '{"schemaVersion":2,"config":{"digest":"sha256:53f9efe9ba287aa1a21b0c429c3cebdb9cf36343db5ecd97193c82ee8d6c7ed5","size":10},"layers":[{"digest":"b","size":100}]}'
    https://reg.test/v2/acme/shop/manifests/multi:
      body: '{"schemaVersion":2,"manifests":[{"digest":"sha256:8dd2fceba9430490a16ca81ba94959de06aeb88020292aca28dd12cb72cf98f3","platform":{"os":"linux","architecture":"arm64"}},{"digest":"sha256:08f748c23e6ec4ea61ab145e934c9a105d38d5e23a8a6b2798d0d853c2678eaa","platform":{"os":"linux","architecture":"amd64"}}]}'
    https://reg.test/v2/acme/shop/blobs/*:
      body: '{"architecture":"amd64","config":{"User":"7"}}'
