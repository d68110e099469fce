package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Pod is what planning needs to know about one of our pods.
type Pod struct {
	Name string
	UID  types.UID
	Hash string
	Stamp

	Created time.Time
	// UnreadySince is when the pod was created or last stopped being Ready.
	UnreadySince time.Time
	// GoneBy is the end of a terminating pod's grace period, and zero for any other pod.
	GoneBy time.Time

	Ready bool
	// Check pods are candidates: they start outside the Service.
	Check bool
	// Held candidates may not join the Service yet, even if they are Ready.
	Held bool
	// Drop, if set, is why a candidate never will.
	Drop Why
	// Finished pods are Failed or Succeeded.
	Finished bool
	// Gone is set with Finished for a pod that others have deleted or evicted. It is only a record, for the back-off.
	Gone bool
	// Leeway is how many more such ends in a row than the first are replaced at once.
	Leeway int
	// Lost pods are not Ready, on a node that does not answer.
	Lost bool
	// Leaving pods are about to be taken away by the cluster.
	Leaving bool
	// Hampered pods cannot start, for a cause that a pod created now would not share.
	Hampered bool

	// Digest is that of the catalog's image, once it is known.
	Digest  string
	Problem *Problem
}

// Stamp is what a pod remembers of its own creation, in an annotation, so that a restart forgets nothing.
type Stamp struct {
	// Number orders a source's pods, and ends the pod's name.
	Number int `json:"number"`
	// Content is the Number of the check pod that brought the newest content known at the time.
	Content int `json:"content,omitempty"`
	// Image is the catalog's image, and Pin the digest that the pod was told to run in place of the tag.
	Image string `json:"image,omitempty"`
	Pin   string `json:"pin,omitempty"`
	// Cause is what the pod was started for.
	Cause Cause `json:"cause,omitempty"`
	// Failures counts the pods that finished early, one after another, before this one.
	Failures int `json:"failures,omitempty"`
	// StalledHash is the hash that was stalled when this pod was made from older settings.
	StalledHash string `json:"standsInFor,omitempty"`
	// Inputs is a hash of the source's own inputs, which tells its own edits from fleet-wide changes.
	Inputs string `json:"inputs,omitempty"`
	// Slot is set if the pod's rollout took a rollout slot.
	Slot bool `json:"turn,omitempty"`
	// Avoids lists the lost and draining nodes that the pod was told to keep off.
	Avoids []string `json:"avoids,omitempty"`
	// Spares lists the nodes that it was told to keep off, since there it would preempt a serving pod.
	Spares []string `json:"spares,omitempty"`
	// Secrets lists the pull secrets that the pod was given from its ServiceAccount.
	Secrets []string `json:"secrets,omitempty"`
}

// Cause is what a pod was started for, as a revision names it.
type Cause string

// Problem is why something will not become Ready by itself.
type Problem struct {
	Reason  v1alpha1.Reason
	Message string
	// Crowded is true if the pod may lack only the room that other pods take.
	Crowded bool
	// Since is set for a problem that often passes by itself, as when an autoscaler adds a node.
	Since time.Time
}

// Terminating says whether the pod has been deleted.
func (p *Pod) Terminating() bool { return !p.GoneBy.IsZero() }

// Live pods count toward the limit of replicas + 1.
func (p *Pod) Live() bool { return !p.Terminating() && !p.Finished && !p.Lost }

// Serving says whether the pod answers calls to the Service.
func (p *Pod) Serving() bool { return p.Live() && p.Ready && !p.Check }
