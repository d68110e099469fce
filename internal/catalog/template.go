package catalog

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// Template is everything that it takes to make pods from one set of settings.
type Template struct {
	*resolve.Settings
	Record *Record
	Hash   string

	rendered *corev1.Pod
	// dropped warns of the source's annotations that the pod does without.
	dropped []string
	// account is nil until it exists. namesake is someone else's, whose name it could not have.
	account, namesake *corev1.ServiceAccount
}

func (t *Template) recreates() bool { return t.Strategy == v1alpha1.StrategyRecreate }

// renderTemplates renders the wanted pod and the last known good one.
func (d *Desired) renderTemplates(settings *resolve.Settings) {
	if settings != nil {
		d.Wanted = d.template(settings, NewRecord(d.s.Source, settings), d.s.Config.Render)
	}
	if d.Wanted != nil {
		d.Wanted.Hash = cmp.Or(d.s.AssumedHash, d.Wanted.Hash)
		if d.Wanted.Record.String() == d.Record && d.flagsThatRan() == d.s.Config.Render {
			d.lastKnownGood, d.record = d.Wanted, d.Wanted.Record
			return
		}
	}
	d.record = ParseRecord(d.Record)
	if settings := d.s.resolveRecord(d.record); settings != nil {
		d.lastKnownGood = d.template(settings, d.record, d.flagsThatRan())
	}
}

// flagsThatRan are today's unless the Service has a record that the flags could have given.
func (d *Desired) flagsThatRan() render.Options {
	flags := d.Content.Flags
	if flags == nil || !isImage(flags.OPMImage) || !isImage(flags.UtilImage) || !isImage(flags.ConfigMapServerImage) ||
		flags.WorkloadUserID < 0 || flags.DrainDelay < 0 || flags.DrainDelay > 30*time.Second {
		return d.s.Config.Render
	}
	return *flags
}

// template returns nil if the pod's ServiceAccount was refused: one of that name could be someone else's.
func (d *Desired) template(settings *resolve.Settings, record *Record, flags render.Options) *Template {
	account := serviceAccountFor(d.s.Source, &settings.Pod.Content)
	if !d.ensure(account) {
		return nil
	}
	name := d.s.nameOf(account)
	t := &Template{Settings: settings, Record: record, rendered: render.Pod(d.s.Source, &settings.Pod, name, flags)}
	t.dropped = dropRefusedAnnotations(t.rendered)
	t.Hash = t.rendered.Labels[v1alpha1.LabelHash]
	t.account, _ = d.s.Owned(account).(*corev1.ServiceAccount)
	if name != account.Names[0] {
		t.namesake, _ = d.s.named(account, account.Names[0]).(*corev1.ServiceAccount)
	}
	return t
}

func (d *Desired) templates() []*Template {
	return slices.DeleteFunc([]*Template{d.Wanted, d.lastKnownGood}, func(t *Template) bool { return t == nil })
}

func (d *Desired) templateOf(hash string) *Template {
	for _, t := range d.templates() {
		if t.Hash == hash {
			return t
		}
	}
	return nil
}

// accountSecrets lists the pull secrets of a template's ServiceAccount and of its namesake. t may be nil.
func (t *Template) accountSecrets() []string {
	if t == nil {
		return nil
	}
	var names []string
	for _, account := range []*corev1.ServiceAccount{t.account, t.namesake} {
		for _, secret := range cmp.Or(account, &corev1.ServiceAccount{}).ImagePullSecrets {
			if secret.Name != "" {
				names = append(names, secret.Name)
			}
		}
	}
	return names
}

// PriorityClasses lists those that the source uses, or would fall back on.
func (d *Desired) PriorityClasses() []string {
	var classes []string
	for _, t := range d.templates() {
		classes = append(classes, t.Pod.PriorityClassName)
	}
	for _, pod := range running(d.s.Pods) {
		classes = append(classes, pod.Spec.PriorityClassName)
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

// allowConfigMaps lets the ConfigMap server read what the templates serve.
func (d *Desired) allowConfigMaps() {
	var configMaps []string
	var account string
	for _, t := range d.templates() {
		if t.Pod.ConfigMap != "" {
			configMaps, account = append(configMaps, t.Pod.ConfigMap), t.rendered.Spec.ServiceAccountName
		}
	}
	slices.Sort(configMaps)
	role := configMapRole(d.s.Source, slices.Compact(configMaps))
	if len(configMaps) == 0 || !d.ensure(role) {
		return
	}
	// A binding's Role cannot be changed, and the old name may be someone else's by now.
	binding := configMapRoleBinding(d.s.Source, d.s.nameOf(role), account)
	if old, exists := d.s.Owned(binding).(*rbacv1.RoleBinding); exists && old.RoleRef.Name != d.s.nameOf(role) {
		d.remove(binding)
	} else {
		d.ensure(binding)
	}
	d.ensure(egressPolicy(d.s.Source))
}
