# Enough of OpenShift's own server for the plugin to find it in discovery.
offline: needs OpenShift's own API server
given:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: imagestreamimports.image.openshift.io}
    spec:
      group: image.openshift.io
      scope: Namespaced
      names: {kind: ImageStreamImport, plural: imagestreamimports}
      versions: &versions
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: processedtemplates.template.openshift.io}
    spec:
      group: template.openshift.io
      scope: Namespaced
      names: {kind: Template, plural: processedtemplates}
      versions: *versions
replies:
  api:
    create BuildConfig/instantiate *: {body: {kind: Build, metadata: {name: made}}}
    create ImageStreamImport *: {body: {kind: ImageStreamImport, metadata: {name: made}}}
