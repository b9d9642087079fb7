# It must be created some seconds after the admission policy, so it is not among the objects that the demo starts with.
apiVersion: template.openshift.io/v1
kind: TemplateInstance
metadata: {namespace: legacy, name: database}
spec:
  requester: {username: admin, groups: [system:masters]}
  template:
    parameters: [{name: PASSWORD, generate: expression, from: "[a-z0-9]{16}"}]
    objects:
      - {apiVersion: v1, kind: Secret, metadata: {name: database}, stringData: {password: "${PASSWORD}"}}
