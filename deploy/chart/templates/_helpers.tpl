{{/* The name, or prefix, of every object. 55 leaves room for a Service's suffix. */}}
{{- define "catalogpod.name" -}}
{{- $name := ternary .Release.Name (printf "%s-catalogpod" .Release.Name) (contains "catalogpod" .Release.Name) -}}
{{- $name | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{/* Also the pod selector, which is immutable: add nothing that changes. */}}
{{- define "catalogpod.labels" -}}
app.kubernetes.io/name: catalogpod
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "catalogpod.subject" -}}
- kind: ServiceAccount
  name: {{ include "catalogpod.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "catalogpod.preDeleteMetadata" -}}
name: {{ include "catalogpod.name" . | trunc 52 | trimSuffix "-" }}-pre-delete
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "catalogpod.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
