# Tenants' catalogs may name the class tenant-catalogs, or none.
apiVersion: catalogpod.dev/v1alpha1
kind: CatalogPodPolicy
metadata:
  name: tenants
spec:
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [olm]}
  allowedPriorityClasses: [tenant-catalogs]
---
# A policy binds only catalogpod's pods. This quota, one in each tenant's
# namespace, keeps the critical classes from OLM's pods and all others too.
# Put a namespace of yours in place of team-a.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-critical-pods
  namespace: team-a
spec:
  hard:
    pods: "0"
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-cluster-critical, system-node-critical]
---
# A required anti-affinity against other namespaces' pods can keep their catalogs off every node.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-cross-namespace-affinity
  namespace: team-a
spec:
  hard:
    pods: "0"
  scopeSelector:
    matchExpressions:
      - scopeName: CrossNamespacePodAffinity
        operator: Exists
