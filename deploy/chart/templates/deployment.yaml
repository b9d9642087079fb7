apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "davit.selector" . | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        {{- include "davit.selector" . | nindent 8 }}
    spec:
      serviceAccountName: davit
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "davit.selector" . | nindent 14 }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: davit
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy | quote }}
          args:
            - run
            - /etc/davit/plugins
            - --host-namespace={{ .Release.Namespace }}
            - --log-format={{ .Values.logFormat }}
            - --listen=127.0.0.1:9440
            - --listen={{ .Values.metrics.address }}:9443
            {{- if .Values.spread }}
            - --spread
            {{- end }}
            {{- if .Values.publicKey }}
            - --public-key=/etc/davit/key/cosign.pub
            {{- end }}
            {{- if .Values.metrics.tlsSecret }}
            - --tls-cert-file=/etc/davit/tls/tls.crt
            - --tls-private-key-file=/etc/davit/tls/tls.key
            {{- end }}
          env:
            - {name: DAVIT_CACHE, value: /var/cache/davit}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 9443}
          startupProbe:
            httpGet: {path: /healthz, port: https}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: https}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: plugins, mountPath: /etc/davit/plugins, readOnly: true}
            - {name: cache, mountPath: /var/cache/davit}
            {{- if .Values.publicKey }}
            - {name: key, mountPath: /etc/davit/key, readOnly: true}
            {{- end }}
            {{- if .Values.metrics.tlsSecret }}
            - {name: tls, mountPath: /etc/davit/tls, readOnly: true}
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {{ merge (dict "name" "plugins") (.Values.pluginVolume | default (dict "configMap" (dict "name" "davit-plugins"))) | toJson }}
        - {name: cache, emptyDir: {sizeLimit: 2Gi}}
        {{- if .Values.publicKey }}
        - {name: key, configMap: {name: davit-public-key}}
        {{- end }}
        {{- with .Values.metrics.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
