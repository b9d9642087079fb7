now: 2026-05-01T09:00:00Z
settings:
  controllers: [openshift.io/serviceaccount-pull-secrets]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
replies:
  api:
    # Good from 09:00 to 10:00.
    create ServiceAccount/token shop/*:
      body: {status: {token: eyJraWQiOiJrMSJ9.eyJuYmYiOjE3Nzc2MjYwMDAsImV4cCI6MTc3NzYyOTYwMH0.first}}
      offline: true
    create ServiceAccount/token default/default: {status: 404}
varies:
  # The Secret's name is random.
  Secret: [""]
  ServiceAccount: [/metadata/annotations, /secrets/*/name, /imagePullSecrets/*/name]
