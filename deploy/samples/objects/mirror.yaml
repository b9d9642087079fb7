# The plugin keeps a copy of this in Secret default/greeting.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
  namespace: default
  labels: {mirror: "true"}
data:
  message: hello
