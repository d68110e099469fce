# Serve every image source as it is, beside OLM. Delete this, and OLM serves them again.
apiVersion: catalogpod.dev/v1alpha1
kind: CatalogPodPolicy
metadata:
  name: in-place
spec:
  defaults:
    inPlace: true
    # A push that would break a Subscription does not serve.
    contentPolicy: Verified
