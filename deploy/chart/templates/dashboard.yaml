{{- if dig "dashboard" "enabled" false .Values.metrics }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "catalogpod.name" . | trunc 53 | trimSuffix "-" }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "catalogpod.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  catalogpod.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
