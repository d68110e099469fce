package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

const maxRevisions = 5

// Revision is content that has served. It is the data of a ControllerRevision.
type Revision struct {
	Number int `json:"revision"`
	Content
	// Hash, Settings and Flags are those of the pod that brought it.
	Hash     string          `json:"hash,omitempty"`
	Time     metav1.Time     `json:"time,omitzero"`
	Cause    rollout.Cause   `json:"cause,omitempty"`
	Settings *Record         `json:"settings,omitempty"`
	Flags    *render.Options `json:"flags,omitempty"`

	name string
}

// Revisions lists the last of the source's, newest first. Content that came back is listed once.
func (s *Snapshot) Revisions() []Revision {
	var revisions []Revision
	for _, object := range s.revisionObjects() {
		revision := Revision{name: object.Name}
		known := func(newer Revision) bool { return newer.Digest == revision.Digest }
		if json.Unmarshal(object.Data.Raw, &revision) == nil && revision.valid() && !slices.ContainsFunc(revisions, known) {
			revision.Number = int(object.Revision)
			revisions = append(revisions, revision)
		}
	}
	return revisions[:min(len(revisions), maxRevisions)]
}

func (s *Snapshot) revisionObjects() []*appsv1.ControllerRevision {
	var objects []*appsv1.ControllerRevision
	for _, object := range s.Objects {
		if revision, is := object.(*appsv1.ControllerRevision); is && IsOwned(s.Source, object) && revision.DeletionTimestamp == nil {
			objects = append(objects, revision)
		}
	}
	slices.SortFunc(objects, func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(b.Revision, a.Revision), cmp.Compare(a.Name, b.Name))
	})
	return objects
}

// recordRevision adds the content that serves, and then removes the revisions that are no longer listed.
func (d *Desired) recordRevision() {
	if !d.s.Config.Can.KeepRevisions || d.Content.Digest == "" {
		return
	}
	listed, objects := d.s.Revisions(), d.s.revisionObjects()
	if len(listed) > 0 && listed[0].Digest == d.Content.Digest {
		d.removeRevisions(listed)
		return
	}
	revision := Revision{Number: 1, Content: d.Content.Content, Time: metav1.NewTime(d.s.Now), Cause: "served by OLM"}
	if len(objects) > 0 {
		revision.Number = int(min(objects[0].Revision, 1<<30)) + 1
	}
	if d.leader != nil {
		revision.Hash, revision.Cause = d.leader.Hash, causeOf(d.leader)
		revision.Settings, revision.Flags = ParseRecord(d.Record), &d.s.Config.Render
	} else if d.Record != "" || d.Wanted == nil || !d.imageEdited() {
		return // a pod of ours is about to serve it
	}

	// The number is in the name, so a repeat from a stale cache finds the first.
	src := d.s.Source
	resource := newResource([]string{names.Pod(src.Name, src.UID, revision.Number)}, func(object *appsv1.ControllerRevision) {
		if object.Labels[v1alpha1.LabelOwner] = string(src.UID); object.Data.Raw == nil { // it is immutable
			object.Revision = int64(revision.Number)
			// A patch sorts the keys, which counts as a change. The garbage collector's would then fail for ever.
			object.Data.Raw = names.SortedJSON(revision)
		}
	})
	resource.Standalone, resource.Optional = true, true
	d.ensure(resource)
}

func (d *Desired) removeRevisions(except []Revision) {
	for _, object := range d.s.revisionObjects() {
		if !slices.ContainsFunc(except, func(kept Revision) bool { return kept.name == object.Name }) {
			d.Delete = append(d.Delete, object)
		}
	}
}

// SlimRevision drops all but the content, for a cache.
func SlimRevision(object *appsv1.ControllerRevision) {
	var content Content
	_ = json.Unmarshal(object.Data.Raw, &content) // damaged data stays invalid
	object.Data.Raw, _ = json.Marshal(content)    //nolint:errchkjson // strings
}
