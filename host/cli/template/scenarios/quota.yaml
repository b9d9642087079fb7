name: the quota follows the label
settings:
  sizes: {small: 10, large: 100}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {size: small}}}
steps:
  - expect:
      writes: [create ResourceQuota shop/size]
      objects:
        ResourceQuota shop/size: {spec: {hard: {pods: "10"}}}
  - patch:
      Namespace shop: {metadata: {labels: {size: large}}}
  - expect:
      objects:
        ResourceQuota shop/size: {spec: {hard: {pods: "100"}}}
  - patch:
      Namespace shop: {metadata: {labels: {size: null}}}
  - expect:
      writes: [delete ResourceQuota shop/size]
---
name: an unknown size is reported
settings:
  sizes: {small: 10}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {size: huge}}}
steps:
  - expect:
      writes: []
      errors:
        shop: there is no size "huge"
---
name: a quota that someone else made is left alone
settings:
  sizes: {small: 10}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {size: small}}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: size}, spec: {hard: {pods: "3"}}}
steps:
  - expect:
      writes: []
      errors:
        shop: {$contains: belongs to something else}
