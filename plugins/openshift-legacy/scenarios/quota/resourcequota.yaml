name: "resourcequota 1 to 4: streams are counted beside the entries of others"
crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/resourcequota]
given:
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {namespace: shop, name: both}
    spec: {hard: {openshift.io/imagestreams: "5", pods: "10"}}
    status: {used: {pods: "4", secrets: "1"}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: pods}, spec: {hard: {pods: "10"}}}
  - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: a}}
  - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: b}}
steps:
  - expect:
      writes: [update ResourceQuota/status shop/both]
      objects:
        ResourceQuota shop/both:
          status:
            $exact:
              hard: {openshift.io/imagestreams: "5", pods: "10"}
              used: {openshift.io/imagestreams: "2", pods: "4"}
  - delete: ImageStream shop/b
  - expect:
      objects:
        ResourceQuota shop/both: {status: {used: {openshift.io/imagestreams: "1", pods: "4"}}}
  - apply:
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: b}}
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: c}}
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: d}}
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: e}}
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: f}}
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {namespace: shop, name: g}}
  - expect:
      writes: [update ResourceQuota/status shop/both]
      objects:
        ResourceQuota shop/both: {status: {used: {openshift.io/imagestreams: "7"}}}
---
name: "resourcequota: where ImageStreams are not served, there are none"
settings:
  controllers: [openshift.io/resourcequota]
given:
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {namespace: shop, name: streams}
    spec: {hard: {count/imagestreams.image.openshift.io: "5"}}
steps:
  - expect:
      objects:
        ResourceQuota shop/streams: {status: {used: {count/imagestreams.image.openshift.io: "0"}}}
