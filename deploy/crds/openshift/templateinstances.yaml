# OpenShift's server fills in and guards `spec.requester`. With a CRD this policy does, and without it the controller
# creates nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: templateinstances.template.openshift.io
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [template.openshift.io]
        apiVersions: ["*"]
        resources: [templateinstances]
        operations: [CREATE, UPDATE]
  variables:
    - name: stated
      expression: dyn(object.spec.?requester.orValue({}))
    - name: isCaller
      expression: >-
        variables.stated.?username.orValue('') == request.userInfo.username &&
        variables.stated.?uid.orValue('') in ['', request.userInfo.?uid.orValue('')] &&
        variables.stated.?groups.orValue([]).all(group, group in request.userInfo.?groups.orValue([])) &&
        variables.stated.?extra.orValue({}).all(key, variables.stated.extra[key].all(value,
          value in request.userInfo.?extra[?key].orValue([])))
  validations:
    - expression: >-
        request.operation != 'CREATE' || variables.isCaller ||
        authorizer.group('template.openshift.io').resource('templateinstances')
          .namespace(request.namespace).check('assign').allowed()
      messageExpression: >-
        'spec.requester must have the username ' + request.userInfo.username + ', and no uid, group or extra but yours'
      reason: Forbidden
    - expression: request.operation != 'UPDATE' || object.spec == oldObject.spec
      message: the spec of a TemplateInstance cannot change
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templateinstances.template.openshift.io
spec:
  policyName: templateinstances.template.openshift.io
  validationActions: [Deny]
---
# A template, and the objects that were made from it. On OpenShift, keep the cluster's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: templateinstances.template.openshift.io
spec:
  group: template.openshift.io
  names: {kind: TemplateInstance, plural: templateinstances}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
