package inspect

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Summary is a source in one line.
type Summary struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Manager   Manager `json:"manager"`
	How       How     `json:"how,omitempty"`
	Verdict
	// Content is what serves, or last did.
	catalog.Content
	// RequestedImage is the one that the source names.
	RequestedImage string       `json:"requestedImage,omitempty"`
	LastPoll       *metav1.Time `json:"lastPoll,omitempty"`
	// PollFailure is why the last poll failed.
	PollFailure string `json:"pollFailure,omitempty"`
	Paused      bool   `json:"paused,omitempty"`
	Pods        []Pod  `json:"pods"`
}

// Summarize takes the controller's word for each source's state, unless nothing serves. So it needs the same
// few requests however many sources there are. namespace is theirs, or "" for all.
func (c *Cluster) Summarize(ctx context.Context, namespace string, objects []source.Object) ([]Summary, error) {
	c.warnIfStopped(ctx)
	owned, complete, err := c.byOwner(ctx, namespace)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(objects))
	for i := range objects {
		s := c.newSource(&objects[i])
		for _, object := range owned[s.Source.UID] {
			s.Put(object)
		}
		if s.guessOptIn(); c.ConfigErr != nil {
			s.guessConfig()
		}
		if summaries[i] = s.summary(s.reported()); complete && s.downUnreported() {
			summaries[i].Verdict = down
		}
	}
	if slices.ContainsFunc(summaries, func(s Summary) bool { return s.Manager == ManagerOLM }) {
		c.warnOfIdlePolicies(ctx)
	}
	slices.SortFunc(summaries, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return summaries, nil
}

func (s *Source) summary(verdict Verdict) Summary {
	summary := Summary{
		Namespace: s.Source.Namespace, Name: s.Source.Name, Manager: s.Manager(), How: s.How(),
		Verdict: verdict, Pods: s.PodSummaries(), RequestedImage: s.Source.Content.Image,
		Content: s.StoredContent().Content, LastPoll: s.Stored.LatestImageRegistryPoll, Paused: s.Source.Requests.Paused,
	}
	if failed := meta.FindStatusCondition(s.Stored.Conditions, v1alpha1.ConditionPollFailed); failed != nil {
		summary.PollFailure = failed.Message
	}
	return summary
}

// warnOfIdlePolicies passes on the controller's counts, if the user may read them.
func (c *Cluster) warnOfIdlePolicies(ctx context.Context) {
	var policies v1alpha1.CatalogPodPolicyList
	if c.List(ctx, &policies) != nil {
		return
	}
	for _, policy := range policies.Items {
		if count := policy.Status.LeftToOLM; count > 0 {
			c.warn("policy " + policy.Name + ": " + catalog.LeftToOLM(int(count)))
		}
	}
}

// byOwner lists the sources' pods and Services. complete is false if the user may not.
func (c *Cluster) byOwner(
	ctx context.Context, namespace string,
) (owned map[types.UID][]catalog.Object, complete bool, err error) {
	owned, complete = map[types.UID][]catalog.Object{}, true
	for _, part := range []struct {
		list           client.ObjectList
		label, warning string
	}{
		{&corev1.PodList{}, v1alpha1.LabelOwner, "you may not list pods, so none are shown"},
		{&corev1.PodList{}, v1alpha1.LabelOLMSource, "you may not list pods, so none are shown"},
		{&corev1.ServiceList{}, v1alpha1.LabelOLMManaged, "you may not list Services, so the conditions are taken at their word"},
	} {
		if err := c.List(ctx, part.list, client.InNamespace(namespace), client.HasLabels{part.label}); apierrors.IsForbidden(err) {
			c.warn(part.warning)
			complete = false
		} else if err != nil {
			return nil, false, err
		}
		items, _ := meta.ExtractList(part.list) // it is a list
		for _, item := range items {
			object := item.(catalog.Object)
			for _, owner := range object.GetOwnerReferences() {
				owned[owner.UID] = append(owned[owner.UID], object)
			}
		}
	}
	return owned, complete, nil
}
