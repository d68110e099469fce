package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/served"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// template is everything that it takes to make pods from one set of settings.
type template struct {
	*resolve.Settings
	record  *served.Record
	account *corev1.ServiceAccount
	pod     *corev1.Pod
	hash    string
}

func (t *template) recreates() bool { return t.Strategy == v1alpha1.StrategyRecreate }

// prepare makes what pods need before they start, and renders the wanted pod and the last one that served.
// settings is nil for a source that has no valid ones.
func (p *pass) prepare(ctx context.Context, settings *resolve.Settings, service *corev1.Service) (*podSet, error) {
	if _, err := ensure(ctx, p, objects.NetworkPolicy(p.src)); err != nil {
		return nil, err
	}
	if p.src.Delegated {
		if _, err := ensure(ctx, p, objects.UnpackPolicy(p.src)); err != nil {
			return nil, err
		}
	}

	set := &podSet{pass: p}
	var err error
	if settings != nil {
		if set.wanted, err = p.template(ctx, settings, served.New(p.src, settings)); err != nil {
			return nil, err
		}
	}
	if service != nil && service.Annotations[v1alpha1.AnnotationLastServed] != "" {
		p.memory.lastServed = service.Annotations[v1alpha1.AnnotationLastServed]
	}
	if set.fallback, err = p.fallback(ctx, set.wanted); err != nil {
		return nil, err
	}
	if err := p.allowConfigMaps(ctx, set.wanted, set.fallback); err != nil {
		return nil, err
	}
	return set, set.observe(ctx, p.pods)
}

func (p *pass) fallback(ctx context.Context, wanted *template) (*template, error) {
	if wanted != nil && wanted.record.String() == p.memory.lastServed {
		return wanted, nil
	}
	record := served.Parse(p.memory.lastServed)
	settings := p.facts.ResolveRecord(p.src, record)
	if settings == nil {
		return nil, nil
	}
	return p.template(ctx, settings, record)
}

// template returns nil if the pod's account was refused.
func (p *pass) template(ctx context.Context, settings *resolve.Settings, record *served.Record) (*template, error) {
	p.classes = append(p.classes, settings.Pod.PriorityClassName)
	account, err := ensure(ctx, p, objects.AccountFor(p.src, &settings.Pod.Content))
	if account == nil {
		return nil, err
	}
	pod := render.Pod(p.src, &settings.Pod, account.Name, p.config.Render)
	return &template{Settings: settings, record: record, account: account, pod: pod, hash: pod.Labels[v1alpha1.LabelHash]}, err
}

// allowConfigMaps lets the ConfigMap server read what these templates serve.
func (p *pass) allowConfigMaps(ctx context.Context, templates ...*template) error {
	var configMaps []string
	var account string
	for _, t := range templates {
		if t != nil && t.Pod.ConfigMap != "" {
			configMaps, account = append(configMaps, t.Pod.ConfigMap), t.account.Name
		}
	}
	if len(configMaps) == 0 {
		return nil
	}
	slices.Sort(configMaps)
	role, err := ensure(ctx, p, objects.Role(p.src, slices.Compact(configMaps)))
	if role == nil || err != nil {
		return err
	}
	binding := objects.RoleBinding(p.src, role.Name, account)
	// A binding's role cannot be changed, and the old name may be someone else's by now.
	if old, err := gather.Owned(ctx, p.cache, p.src, binding); err != nil {
		return err
	} else if old != nil && old.RoleRef.Name != role.Name {
		return cmp.Or(p.delete(ctx, old, true), errStale)
	}
	if _, err := ensure(ctx, p, binding); err != nil {
		return err
	}
	_, err = ensure(ctx, p, objects.EgressPolicy(p.src))
	return err
}

// removeOtherKind cleans up after a source that has changed between an image and a ConfigMap.
func (p *pass) removeOtherKind(ctx context.Context) error {
	if p.src.Kind == source.KindConfigMap {
		return remove(ctx, p, objects.Account(p.src, source.KindImage))
	}
	return p.removeConfigMapAccess(ctx)
}

func (p *pass) removeConfigMapAccess(ctx context.Context) error {
	err := errors.Join(remove(ctx, p, objects.EgressPolicy(p.src)), remove(ctx, p, objects.Account(p.src, source.KindConfigMap)))
	if !p.config.Can.ServeConfigMaps {
		return err
	}
	return errors.Join(err, remove(ctx, p, objects.RoleBinding(p.src, "", "")), remove(ctx, p, objects.Role(p.src, nil)))
}
