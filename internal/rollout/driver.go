// Package rollout carries out plans so that a stale cache, a lost reply or a
// restart can neither take a source down nor breed pods.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Cluster is one source's pods on the API server.
type Cluster interface {
	// List never answers from a cache.
	List(ctx context.Context) ([]plan.Pod, error)
	// Create names the pod after its number. After any error but a *RefusedError or ErrNameTaken, the pod may exist.
	Create(ctx context.Context, creation plan.Creation) (types.UID, error)
	Delete(ctx context.Context, deletion plan.Deletion) error
	Promote(ctx context.Context, pod plan.Pod) error
}

// RefusedError is the error of a create that the API server turned down.
type RefusedError struct{ plan.Problem }

func (r *RefusedError) Error() string { return r.Message }

// ErrNameTaken is the error of a create whose name is in use.
var ErrNameTaken = errors.New("the pod's name is taken")

const maxRetryDelay = 30 * time.Second

// Driver drives one source. The zero value is ready, and trusts no cache.
type Driver struct {
	// newest is the last pod known to have been created. A cache that shows it shows every earlier one.
	newest types.UID
	// next is the lowest number for a new pod. It stays put while a create's outcome is
	// unknown, so that a late arrival and its retry have one name and only one can land.
	next int
	// taken is the last number whose name was in use.
	taken int
	// shown is the highest number that any input has had.
	shown int

	refusals map[string]plan.Refusal
}

// Step plans from the pods in the input, which may be stale, and acts. It returns the plan that describes the outcome.
func (d *Driver) Step(ctx context.Context, cluster Cluster, in plan.Input) (plan.Plan, error) {
	d.shown = max(d.shown, newest(in.Pods).Number)
	listed := false
	for {
		next := d.Preview(in)
		if !listed && !d.mayTrustCache(&in, &next) {
			if err := d.refresh(ctx, cluster, &in); err != nil {
				return next, err
			}
			listed = true
			continue
		}
		if !next.Acts() {
			return next, nil
		}
		err := d.apply(ctx, cluster, &in, &next)
		refused, ok := errors.AsType[*RefusedError](err)
		if !ok {
			return next, err
		}
		if next.Create.Check {
			return next, refused // the poll is over, and the source is none the worse
		}
		// A refusal changes the plan: the wanted pod's may call for the fallback, and the fallback's for a wait.
		d.remember(&next, refused, &in)
	}
}

// Inherit spares a new driver its first list. The pods must be no older than the end of the driver before it.
func (d *Driver) Inherit(pods []plan.Pod) {
	// A pod that has left the cache may only have lost the label that the cache selects.
	if last, triedToCreate := newest(pods), d.next > 0; !triedToCreate && d.newest == "" && last.Number >= d.shown {
		d.newest = last.UID
	}
}

// Preview returns what Step would plan from these pods.
func (d *Driver) Preview(in plan.Input) plan.Plan {
	in.Refusals = d.refusals
	return plan.Next(in)
}

// Refusal returns why the last try to create a pod with this hash was turned down, if it was.
func (d *Driver) Refusal(hash string) *plan.Problem {
	if refusal, refused := d.refusals[hash]; refused {
		return &refusal.Problem
	}
	return nil
}

// ForgetRefusals lets the next step try again at once.
func (d *Driver) ForgetRefusals() { d.refusals = nil }

// mayTrustCache allows the first step of a rollout, which users wait for, to skip
// a list. Only our own creates add live pods, so a cache that shows them all
// cannot count too few. Nothing is ever deleted on a cache's word.
func (d *Driver) mayTrustCache(in *plan.Input, next *plan.Plan) bool {
	live, seenNewest := 0, false
	for _, pod := range in.Pods {
		seenNewest = seenNewest || pod.UID == d.newest
		if pod.Live() {
			live++
		}
	}
	if !next.Acts() {
		// After a revert, a cache from before the edit would call the rollout done.
		return !next.Done || seenNewest || d.newest == ""
	}
	// With a pod missing, it may only have lost the label that the cache selects.
	return seenNewest && live >= in.Replicas && next.Promote == nil && len(next.Delete)+len(next.Collect) == 0
}

func (d *Driver) refresh(ctx context.Context, cluster Cluster, in *plan.Input) error {
	pods, err := cluster.List(ctx)
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	in.Pods, d.newest = pods, newest(pods).UID
	return nil
}

// apply keeps in.Pods true to what it has done.
func (d *Driver) apply(ctx context.Context, cluster Cluster, in *plan.Input, next *plan.Plan) error {
	if next.Promote != nil {
		return cluster.Promote(ctx, *next.Promote)
	}
	if err := deleteAll(ctx, cluster, in, next.Delete); err != nil {
		return err
	}
	var created error
	if next.Create != nil {
		created = d.create(ctx, cluster, in, next.Create)
	}
	// A quota on the count of objects may be refusing because of the finished pods.
	if _, refused := errors.AsType[*RefusedError](created); created == nil || refused {
		if err := deleteAll(ctx, cluster, in, next.Collect); err != nil {
			return err
		}
	}
	return created
}

func deleteAll(ctx context.Context, cluster Cluster, in *plan.Input, deletions []plan.Deletion) error {
	for _, deletion := range deletions {
		if err := cluster.Delete(ctx, deletion); err != nil {
			return fmt.Errorf("deleting pod %s: %w", deletion.Name, err)
		}
		deleted := slices.IndexFunc(in.Pods, func(pod plan.Pod) bool { return pod.UID == deletion.UID })
		in.Pods[deleted].GoneBy = in.Now.Add(time.Second) // the watch will bring the real time
	}
	return nil
}

func (d *Driver) create(ctx context.Context, cluster Cluster, in *plan.Input, creation *plan.Creation) error {
	creation.Number = max(newest(in.Pods).Number+1, d.next)
	if creation.Check {
		creation.Content = creation.Number
	}
	d.next = creation.Number

	uid, err := cluster.Create(ctx, *creation)
	if _, refused := errors.AsType[*RefusedError](err); refused {
		return err
	}
	d.newest = uid
	switch {
	case err == nil:
		d.next++
		delete(d.refusals, creation.Hash)
		return nil
	case errors.Is(err, ErrNameTaken):
		if d.taken == creation.Number { // a list since then did not show it, so it is not ours
			d.next++
		}
		d.taken = creation.Number
	}
	return fmt.Errorf("creating a pod: %w", err)
}

func (d *Driver) remember(tried *plan.Plan, refused *RefusedError, in *plan.Input) {
	refusals := map[string]plan.Refusal{}
	for _, wanted := range []string{in.Hash, in.Fallback} {
		if refusal, ok := d.refusals[wanted]; ok {
			refusals[wanted] = refusal
		}
	}
	last := refusals[tried.Create.Hash]
	earlier := last.Count
	if last.StandsInFor != tried.Create.StandsInFor || last.StandsInFor != "" && reasonOf(last.Stall) != reasonOf(tried.Problem) {
		earlier = 0 // a stand-in has its tries afresh for each stall: the earlier ones may have had no stuck pod to displace
	}
	refusals[tried.Create.Hash] = plan.Refusal{
		Problem:     refused.Problem,
		RetryAt:     in.Now.Add(min(time.Second<<min(earlier, 10), maxRetryDelay)),
		Footprint:   plan.Footprint(in.Pods),
		Count:       earlier + 1,
		StandsInFor: tried.Create.StandsInFor,
		Stall:       tried.Problem,
	}
	d.refusals = refusals
}

func reasonOf(problem *plan.Problem) v1alpha1.Reason {
	if problem == nil {
		return ""
	}
	return problem.Reason
}

func newest(pods []plan.Pod) plan.Pod {
	var newest plan.Pod
	for _, pod := range pods {
		if pod.Number >= newest.Number {
			newest = pod
		}
	}
	return newest
}
