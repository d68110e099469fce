{{- if .Values.networkPolicy.enabled }}
{{- $ports := toStrings .Values.networkPolicy.egressPorts }}
{{- range .Values.pollRegistries }}
{{- $ports = append $ports (regexFind ":[0-9]+$" . | trimPrefix ":" | default "443") }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "catalogpod.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "catalogpod.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "catalogpod.labels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if .Values.metrics.enabled }}
  ingress:
    - ports:
        - {protocol: TCP, port: {{ .Values.metrics.port | int -}} }
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- end }}
  egress:
    # The API server and registries, which no pod selector can name.
    - ports:
        {{- range uniq $ports }}
        - {protocol: TCP, port: {{ . -}} }
        {{- end }}
    # Catalog pods, to check new content.
    - ports:
        - {protocol: TCP, port: 50051}
      to:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              olm.managed: "true"
    # DNS. OpenShift's listens on 5353.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        - {protocol: UDP, port: 5353}
        - {protocol: TCP, port: 5353}
{{- end }}
