package rollout

import (
	"math"
	"slices"
)

// Forecast is how a source's pods would end up, if all that have the wanted hash became Ready.
type Forecast struct {
	// Kept counts the pods that would stay, and Stopped names those that would go.
	Kept    int
	Stopped []string
	// Awaited names a pod that would stay but is not Ready yet, if there is one.
	Awaited string
	// Problem is set if the rollout is stalled already.
	Problem *Problem
}

// ToTheEnd plans as if every step had been taken.
func ToTheEnd(in Input) Forecast {
	forecast := Forecast{Problem: Next(in).Problem}

	in.Gated, in.TryTag = false, false
	in.Pods = slices.DeleteFunc(slices.Clone(in.Pods), func(pod Pod) bool { return pod.Check || !pod.Live() })
	live, content := len(in.Pods), 0
	var unready []string
	for i := range in.Pods {
		pod := &in.Pods[i]
		if !pod.Ready && pod.Hash == in.Hash { // worth less than a pod that is Ready, and more than a new one
			unready, pod.Ready, pod.Problem, pod.Number = append(unready, pod.Name), true, nil, math.MaxInt-1
		}
		content = max(content, pod.Content)
	}
	for range in.Replicas { // younger than any other, so that they are the first to be found surplus
		in.Pods = append(in.Pods, Pod{Hash: in.Hash, Ready: true, Digest: in.Digest,
			Stamp: Stamp{Number: math.MaxInt, Content: content}})
	}
	for _, deletion := range Next(in).Delete {
		if deletion.Name != "" {
			forecast.Stopped = append(forecast.Stopped, deletion.Name)
		}
	}
	forecast.Kept = live - len(forecast.Stopped)
	if at := slices.IndexFunc(unready, func(name string) bool { return !slices.Contains(forecast.Stopped, name) }); at >= 0 {
		forecast.Awaited = unready[at]
	}
	return forecast
}
