name: "pull-secrets 1 and 5: an account gets a Secret for each address, after those that it has"
include: [_pull-secrets.yaml]
given:
  - apiVersion: v1
    kind: Service
    metadata: {namespace: openshift-image-registry, name: image-registry}
    spec: {clusterIP: 10.96.4.9, ports: [{port: 5000}]}
steps:
  - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: web}, imagePullSecrets: [{name: quay}]}
  - expect:
      objects:
        ServiceAccount shop/web:
          metadata:
            annotations:
              openshift.io/internal-registry-pull-secret-ref: &name {$matches: "^web-dockercfg-[b-z2-9]{5}$"}
          secrets: [{name: *name}]
          imagePullSecrets: [{name: quay}, {name: *name}]
      items:
        Secret shop:
          - type: kubernetes.io/dockercfg
            metadata:
              name: *name
              annotations:
                openshift.io/internal-registry-auth-token.service-account: web
                openshift.io/internal-registry-auth-token.binding: bound
              ownerReferences: [{kind: ServiceAccount, uid: {$uid: ServiceAccount shop/web}, controller: null}]
            data:
              .dockercfg:
                $base64:
                  $json:
                    $exact:
                      10.96.4.9:5000: &login {auth: {$base64: {$matches: "^<token>:ey"}}}
                      image-registry.openshift-image-registry.svc:5000: *login
                      image-registry.openshift-image-registry.svc.cluster.local:5000: *login
---
name: "pull-secrets 2: a token is renewed at 60% of its life"
offline: a real server's tokens follow the real clock
include: [_pull-secrets.yaml, _web.yaml]
steps:
  - expect:
      requeues: {shop/web: 36m}
  - replies:
      api:
        create ServiceAccount/token shop/*:
          body: {status: {token: eyJraWQiOiJrMSJ9.eyJuYmYiOjE3Nzc2MjgxNjAsImV4cCI6MTc3NzYzMTc2MH0.second}}
  - advance: 35m
  - restart
  - expect:
      writes: []
  - advance: 1m
  - expect:
      writes: [create ServiceAccount/token shop/web, update Secret shop/web-dockercfg-x7k2p]
      objects:
        Secret shop/web-dockercfg-x7k2p:
          data: {.dockercfg: {$base64: {$json: {registry.test: {auth: {$base64: {$contains: .second}}}}}}}
---
name: "pull-secrets 3: a deleted Secret returns under its name, with a new token"
include: [_pull-secrets.yaml, _web.yaml]
steps:
  - expect:
      lists: {Secret shop: [web-dockercfg-x7k2p]}
  - delete: Secret shop/web-dockercfg-x7k2p
  - expect:
      writes:
        - create Secret shop/web-dockercfg-x7k2p
        - create ServiceAccount/token shop/web
        - update Secret shop/web-dockercfg-x7k2p
---
name: "pull-secrets 4: with no registry, the Secret is linked and stays empty"
include: [_pull-secrets.yaml]
given:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: web}}
steps:
  - expect:
      objects:
        ServiceAccount shop/web: {imagePullSecrets: {$length: 1}}
      items:
        Secret shop: [{data: {.dockercfg: {$base64: "{}"}}}]
---
name: "pull-secrets: an account cannot claim a Secret that is not its own"
include: [_pull-secrets.yaml]
given:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: bank}, stringData: {pin: "1234"}}
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {namespace: shop, name: web, annotations: {openshift.io/internal-registry-pull-secret-ref: bank}}
steps:
  - expect:
      events: [{type: Warning, reason: InvalidPullSecretRef, object: ServiceAccount shop/web}]
      lists:
        Secret shop: [bank, {$contains: web-dockercfg-}]
      objects:
        Secret shop/bank: {data: {$exact: {pin: {$base64: "1234"}}}}
---
name: "pull-secrets: an old-style Secret is kept and marked, and its token goes with it"
include: [_pull-secrets.yaml]
given:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: web}, imagePullSecrets: [{name: old}]}
  - apiVersion: v1
    kind: Secret
    metadata:
      namespace: shop
      name: old
      annotations: {kubernetes.io/service-account.name: web, openshift.io/token-secret.name: old-token}
    type: kubernetes.io/dockercfg
    stringData: {.dockercfg: "{}"}
  - apiVersion: v1
    kind: Secret
    metadata:
      namespace: shop
      name: old-token
      annotations:
        kubernetes.io/service-account.name: web
        kubernetes.io/created-by: openshift.io/create-dockercfg-secrets
    type: kubernetes.io/service-account-token
steps:
  - expect:
      lists: {Secret shop: [old, old-token]}
      objects:
        Secret shop/old:
          metadata:
            finalizers: [openshift.io/legacy-token]
            annotations: {openshift.io/internal-registry-auth-token.binding: legacy}
        Secret shop/old-token: {metadata: {labels: {openshift.io/legacy-token: "true"}}}
  - delete: Secret shop/old
  - expect:
      objects:
        Secret shop/old-token: null
