package testutil

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statusWith reads conditions written as Type=Status/Reason, at generation 2 unless /N follows.
func statusWith(conditions string) *olm.CatalogSourceStatus {
	status := &olm.CatalogSourceStatus{}
	for word := range strings.FieldsSeq(conditions) {
		kind, rest, _ := strings.Cut(word, "=")
		parts := strings.Split(rest+"/2", "/")
		generation, _ := strconv.ParseInt(parts[2], 10, 64)
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionStatus(parts[0]), Reason: parts[1], ObservedGeneration: generation,
		})
	}
	return status
}

func expectBrokenRule(t *testing.T, broken []string, want string) {
	t.Helper()
	if g := NewWithT(t); want == "" {
		g.Expect(broken).To(BeEmpty())
	} else {
		g.Expect(broken).To(And(Not(BeEmpty()), HaveEach(ContainSubstring(want))))
	}
}

func TestCheckStatusConditions(t *testing.T) {
	const (
		up, down, unknown = "Serving=True/PodReady ", "Serving=False/NoReadyPod ", "Serving=Unknown/ExternalAddress "
		rolledOut         = "Ready=True/RolledOut Stalled=False/RolledOut "
		rollingOut        = "Ready=False/RollingOut Stalled=False/RollingOut "
	)
	for name, tc := range map[string]struct{ conditions, want string }{
		"none":          {"", ""},
		"others' only":  {"Audited=Unknown/Whatever/9", ""},
		"rolled out":    {"Audited=True/Passed/0 " + up + rolledOut, ""},
		"starting":      {down + rollingOut, ""},
		"stalled":       {up + "Ready=False/NoRoom Stalled=True/NoRoom", ""},
		"external":      {unknown + "Ready=True/ExternalAddress Stalled=False/ExternalAddress", ""},
		"a failed poll": {up + rolledOut + "PollFailed=True/CheckPodFailed", ""},
		"behind":        {"Serving=True/PodReady/1 Ready=True/RolledOut/1 Stalled=False/RolledOut/1", ""},

		"no Serving":       {rolledOut, "not all there"},
		"no Ready":         {up + "Stalled=False/RolledOut", "not all there"},
		"no Stalled":       {up + "Ready=True/RolledOut", "not all there"},
		"PollFailed alone": {"PollFailed=True/CheckPodFailed", "not all there"},

		"two generations":   {"Serving=True/PodReady/1 " + rolledOut, "at generation 2, but Serving at 1"},
		"PollFailed behind": {up + rolledOut + "PollFailed=True/CheckPodFailed/1", "PollFailed is at generation 1"},
		"ahead":             {"Serving=True/PodReady/3 Ready=True/RolledOut/3 Stalled=False/RolledOut/3", "above the source's 2"},

		"an unlisted reason":        {up + "Ready=False/Tired Stalled=True/Tired", `the reason "Tired"`},
		"a policy's reason":         {up + "Ready=False/SourcesStalled Stalled=True/SourcesStalled", `the reason "SourcesStalled"`},
		"Serving with no pod":       {"Serving=True/NoReadyPod " + rollingOut, "Serving=True cannot"},
		"Ready too soon":            {up + "Ready=True/RollingOut Stalled=False/RollingOut", "Ready=True cannot"},
		"rolled out, not Ready":     {up + "Ready=False/RolledOut Stalled=False/RolledOut", "Ready=False cannot"},
		"Ready unknown":             {up + "Ready=Unknown/Retrying Stalled=False/Retrying", "Ready=Unknown cannot"},
		"stalled by a retry":        {up + "Ready=False/Retrying Stalled=True/Retrying", "Stalled=True cannot"},
		"not stalled by a refusal":  {up + "Ready=False/PodRefused Stalled=False/PodRefused", "Stalled=False cannot"},
		"PollFailed False":          {up + rolledOut + "PollFailed=False/CheckPodFailed", "PollFailed=False cannot"},
		"two reasons":               {up + "Ready=False/NoRoom Stalled=True/PodRefused", "but Stalled's is PodRefused"},
		"rolled out, not serving":   {down + rolledOut, "but Serving is False"},
		"unknown, and not external": {unknown + rollingOut, "but Serving is Unknown"},
	} {
		t.Run(name, func(t *testing.T) { expectBrokenRule(t, CheckStatus(2, statusWith(tc.conditions)), tc.want) })
	}
}

func TestCheckStatusText(t *testing.T) {
	type status = olm.CatalogSourceStatus
	for field, f := range map[string]struct {
		limit int
		set   func(*status, string)
	}{
		"Ready's message": {4096, func(s *status, text string) { s.Conditions[1].Message = text }},
		"status.message":  {1024, func(s *status, text string) { s.Message = text }},
		"status.connectionState.address": {1024, func(s *status, text string) {
			s.GRPCConnectionState = &olm.GRPCConnectionState{Address: text}
		}},
	} {
		full := strings.Repeat("é", f.limit/2)
		for name, tc := range map[string]struct{ text, want string }{
			"at the limit":     {full, ""},
			"cleaned and cut":  {"a \uFFFD[2J…", ""},
			"over the limit":   {full + "x", field + " has"},
			"two lines":        {"a\nb", field + " is not one printable line"},
			"an escape":        {"\x1b[2J", field + " is not one printable line"},
			"half a character": {"é"[:1], field + " is not one printable line"},
		} {
			t.Run(field+"/"+name, func(t *testing.T) {
				s := statusWith("Serving=True/PodReady Ready=True/RolledOut Stalled=False/RolledOut Audited=True/Passed")
				s.Conditions[3].Message = "not\nours"
				f.set(s, tc.text)
				expectBrokenRule(t, CheckStatus(2, s), tc.want)
			})
		}
	}
}
