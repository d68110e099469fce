{{- if .Values.metrics.serviceMonitor.enabled }}
{{- if not .Values.metrics.enabled }}
{{- fail "metrics.serviceMonitor needs metrics.enabled" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "catalogpod.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "catalogpod.labels" . | nindent 4 }}
    {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "catalogpod.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.metrics.serviceMonitor.interval }}
      # Keep "namespace" as the source's, not the controller's.
      honorLabels: true
      {{- if .Values.metrics.secure }}
      scheme: https
      {{- if .Values.metrics.serviceMonitor.ownToken }}
      authorization:
        credentials: {name: {{ include "catalogpod.name" . }}-scraper, key: token}
      {{- else }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      {{- end }}
      tlsConfig:
        # Each pod signs its own certificate when it starts.
        insecureSkipVerify: true
      {{- end }}
{{- end }}
