package inspect

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestTheLogIsOfTheRunThatCrashedUntilTheNextIsReady(t *testing.T) {
	for ready, previous := range map[bool]bool{false: true, true: false} {
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			Ready:                ready,
			State:                corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
		}}}}
		NewWithT(t).Expect(LogOptions(pod).Previous).To(Equal(previous))
	}
}

func TestAReportHasNoVariableOfAnyContainer(t *testing.T) {
	env := func() []corev1.EnvVar { return []corev1.EnvVar{{Name: "HTTPS_PROXY", Value: "http://u:hunter2@proxy"}} }
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		InitContainers:      []corev1.Container{{Env: env()}},
		Containers:          []corev1.Container{{Env: env()}},
		EphemeralContainers: []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Env: env()}}},
	}}
	redact(pod)
	NewWithT(t).Expect(json.Marshal(pod)).To(And(ContainSubstring("HTTPS_PROXY"), Not(ContainSubstring("hunter2"))))
}
