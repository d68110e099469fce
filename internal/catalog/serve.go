package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// serve runs the pods of a source that OLM leaves to us.
func (d *Desired) serve() {
	if d.s.KubernetesVersion != nil {
		d.wakeIn(VersionTTL)
	}
	if d.prepare() {
		d.ensureService()
		d.rollOut()
		d.retireOLMPods()
	}
}

// prepare resolves the settings, and asks for what their pods need. It returns false if there is nothing to serve from.
func (d *Desired) prepare() bool {
	var settings *resolve.Settings
	settings, d.Unresolved = d.s.Resolve()
	if d.paused = d.Unresolved; d.Unresolved != nil && !d.hasServed() {
		return false
	}
	d.preparePods(settings)
	// Recorded as soon as they have a Ready pod, and so before the old pod goes.
	if d.Wanted != nil && d.servesWanted() {
		d.Record, d.Content.Flags = d.Wanted.Record.String(), &d.s.Config.Render
	}
	d.recordRevision()
	return true
}

// rollOut takes the next step toward the wanted pods, unless something pauses that, and cleans up once they serve.
func (d *Desired) rollOut() {
	if d.paused == nil {
		d.paused = d.awaitTier()
	}
	if d.paused == nil {
		d.paused = d.awaitAdmission()
	}
	if d.paused == nil && !d.awaitPoll {
		d.paused = d.awaitSlot()
	}
	d.planPods()
	if d.paused == nil && d.Plan.Settled() {
		d.removeOtherKind()
	}
	if d.Plan.Settled() && d.s.Serving() {
		d.deletePods(d.s.orphanedPods())
	}
}

// pause keeps up the pods that serve, and changes nothing else.
func (d *Desired) pause(why *rollout.Problem) {
	d.paused = why
	d.preparePods(nil)
	// A source that we served with no OLM about has yet to get the label that makes OLM keep its Service.
	if d.s.selectsOurs() {
		state := serviceState{BesideOLM: d.besideOLM(), Annotations: map[string]string{annotationContent: d.Content.String()}}
		if d.s.InPlaceMark() != "" {
			state.Annotations[annotationInPlace] = markLeaving
		}
		d.ensure(d.s.service(state))
	}
	d.planPods()
}

func (d *Desired) hasServed() bool { return len(d.s.Pods) > 0 || d.Record != "" }

// besideOLM is true where OLM runs, and would delete a pod that had its label.
func (d *Desired) besideOLM() bool { return d.s.Source.Delegated || !d.s.Config.Manages(d.s.Source) }

// preparePods asks for what pods need before they start, and looks at those that there are.
// settings is nil for a source that has no valid ones.
func (d *Desired) preparePods(settings *resolve.Settings) {
	d.ensure(NetworkPolicy(d.s.Source))
	if d.besideOLM() && d.Role != RoleInPlace && (d.s.Source.Delegated || d.s.InPlaceMark() == "") { // or else OLM keeps it
		d.ensure(unpackPolicy(d.s.Source))
	}
	d.renderTemplates(settings)
	d.allowConfigMaps()

	around := surroundings{Node: d.s.nodeState, Now: d.s.Now}
	if t := cmp.Or(d.Wanted, d.lastKnownGood); t != nil {
		around.ProtectFromDrain = t.DrainProtected()
	}
	for _, pod := range d.s.Pods {
		t := d.templateOf(pod.Labels[v1alpha1.LabelHash])
		around.AccountSecrets = t.accountSecrets()
		seen := observePod(pod, around)
		if t != nil && seen.Image == "" { // an earlier release did not stamp it
			seen.Image = t.Pod.Image
		}
		seen.Digest = cmp.Or(seen.Pin, digestOf(seen.Image), seen.Digest) // a node may report that of its platform
		seen.Problem = d.blameAntiAffinity(seen.Problem)
		d.pods = append(d.pods, seen)
		if t != nil && t.namesake != nil && seen.Problem != nil && seen.Problem.Reason == v1alpha1.ReasonImagePullBackOff {
			d.wakeIn(3 * RecheckDelay) // someone else's ServiceAccount is not watched
		}
	}
	d.noteEarlyEnds()
	d.decideContent()
	for i, pod := range d.s.Pods {
		if labels := d.PodLabels(pod, d.pods[i].Check); !terminating(pod) && !maps.Equal(labels, pod.Labels) {
			d.Relabel = append(d.Relabel, Relabel{Pod: pod, Labels: labels})
		}
	}
}

// planPods finds the next step toward the wanted pods or, when paused, toward those that served.
func (d *Desired) planPods() {
	if d.paused == nil {
		d.freeSparingPods()
		d.Input = d.Target()
	} else {
		d.Input = d.input(d.lastKnownGood)
		if d.lastKnownGood != nil && d.lastKnownGood.recreates() {
			d.Input.LastKnownGood = ""
		}
	}
	d.schedulePoll()
	d.Plan = rollout.Next(d.Input)
	guarded := d.guardAgainstPreemption()
	d.NeedsList = d.NeedsList || d.s.Driver.NeedsList(d.pods, &d.Plan)
	d.before(d.Plan.WakeAt)
	d.awaits(d.Plan.Problem) // these two are for the status, and ask for a timer and a dry run
	d.fitsInstead(d.Plan.Problem)
	d.keepSlot()
	d.ensurePodDisruptionBudget(guarded)
}

// Target is the planner's input for a rollout that nothing pauses. Wanted must be set.
func (d *Desired) Target() rollout.Input {
	in := d.input(d.Wanted)
	in.Hash, in.PollInterval = d.Wanted.Hash, cmp.Or(d.s.Source.PollInterval, source.MinPollInterval)
	in.Gated, in.TryTag, in.AwaitPoll = d.gated, d.tryTag, d.awaitPoll
	if in.Deadline += d.Wanted.MinReady; !d.servesMixed() {
		in.Digest = d.pin(d.Wanted).Digest
	}
	if in.Digest == "" && !isTag(d.Wanted.Pod.Image) {
		in.Digest = digestOf(d.Wanted.Pod.Image) // and not that of an undo that has ended
	}
	return in
}

func (d *Desired) input(settings *Template) rollout.Input {
	// With no settings at all, whatever serves is kept.
	in := rollout.Input{
		Replicas: v1alpha1.MaxReplicas, Deadline: 24 * time.Hour,
		Refusals: d.s.Driver.Refusals, Admission: d.admission(), Pods: d.withEarlyEnds(), Now: d.s.Now,
	}
	if settings != nil {
		in.Replicas, in.Deadline, in.Recreate = settings.Replicas, settings.ProgressDeadline, settings.recreates()
	}
	if d.lastKnownGood != nil {
		in.LastKnownGood = d.lastKnownGood.Hash
	}
	return in
}

// admission lets a refused pod be tried again as soon as its namespace or its PriorityClass
// changes, or a pod of OLM's goes, which may be what filled a quota.
func (d *Desired) admission() string {
	parts := []string{d.s.Namespace.ResourceVersion}
	if d.Wanted != nil {
		if class := d.s.Classes.Find(d.Wanted.Pod.PriorityClassName); class != nil {
			parts = append(parts, string(class.UID))
		}
	}
	for _, pod := range slices.SortedFunc(slices.Values(d.s.OLMPods), byName) {
		parts = append(parts, pod.Name)
	}
	return strings.Join(parts, "")
}

func (d *Desired) anyPod(is func(*rollout.Pod) bool) bool {
	return slices.ContainsFunc(d.pods, func(pod rollout.Pod) bool { return is(&pod) })
}

// removeOtherKind cleans up after a source that has changed between an image and a ConfigMap.
func (d *Desired) removeOtherKind() {
	if d.s.Source.Kind == source.KindConfigMap {
		d.remove(ServiceAccount(d.s.Source, source.KindImage))
	} else {
		d.remove(configMapAccess(d.s.Source)...)
	}
}
