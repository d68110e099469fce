# As OpenShift's restricted SCC: a pod may name only a user from its namespace's own range.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: uid-range
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  variables:
    - name: range
      expression: namespaceObject.metadata.annotations["openshift.io/sa.scc.uid-range"].split("/").map(n, int(n))
    - name: users
      expression: >-
        [object.spec.?securityContext.?runAsUser] +
        (object.spec.containers + object.spec.?initContainers.orValue([])).map(c, c.?securityContext.?runAsUser)
  validations:
    - expression: >-
        variables.users.all(u, !u.hasValue() || u.value() >= variables.range[0] && u.value() < variables.range[0] + variables.range[1])
      message: runAsUser is outside the namespace's range
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: uid-range
spec:
  policyName: uid-range
  validationActions: [Deny]
