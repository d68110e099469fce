# A merge patch: run on the tainted infra nodes, ahead of ordinary pods.
# Apply ../priority-class.yaml first, or the source stalls until you do.
spec:
  grpcPodConfig:
    nodeSelector:
      role: infra
    tolerations:
      - {key: role, value: infra, effect: NoSchedule}
    priorityClassName: catalog-critical
