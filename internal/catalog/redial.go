package catalog

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/text"
)

// LostNode is one that was lost with a pod of the source. OLM's connection to that pod has
// no keepalive, so it reads READY and OLM goes on resolving the content that it last read.
type LostNode struct {
	Name string      `json:"name"`
	At   metav1.Time `json:"at"`
}

// staleConnection covers OLM's next read, which comes within 30 minutes, and the time that TCP takes to give up on it.
const staleConnection = time.Hour

// LostNode names the one that the Service has on record, or is empty.
func (s *Snapshot) LostNode() string {
	return cmp.Or(s.StoredContent().LostNode, &LostNode{}).Name
}

// noteLostNode remembers a lost node until OLM has dialled again, and has it do so where it can be made to.
func (d *Desired) noteLostNode() {
	c, s := &d.Content, d.s
	for _, pod := range d.pods {
		node := s.Pod(pod.Name).Spec.NodeName
		if s.Config.Mode != ModeAll && !pod.Check && !pod.Terminating() && s.nodeState(node) == NodeLost {
			if c.LostNode == nil || c.LostNode.Name != node {
				c.LostNode = &LostNode{node, metav1.NewTime(s.Now)}
			}
			return
		}
	}
	connection, service := s.Stored.GRPCConnectionState, s.Stored.RegistryServiceStatus
	switch {
	case c.LostNode == nil:
	case s.nodeState(c.LostNode.Name) == NodeHealthy: // it is back, and the connection works or is reset
		c.LostNode = nil
	case c.LostNode.At.After(s.Now), !d.before(c.LostNode.At.Add(staleConnection)):
		c.LostNode = nil
	case connection == nil || connection.LastObservedState != "READY": // OLM has noticed, or has restarted
		c.LostNode = nil
	case s.Source.HasRegistryPoll || !s.Serving() || !s.selectsOurs():
	case d.Role == RoleInPlace: // OLM dials again when it has to make its pod again
		c.LostNode, d.redial = nil, true
	case service != nil && service.ServiceName == "": // OLM has filled in what we cleared
		c.LostNode = nil
	default:
		d.redial = true
	}
}

func (n *LostNode) warning(olmNamespace string) string {
	if n == nil {
		return ""
	}
	return "node " + text.Line(n.Name, maxQuote) + " was lost with a pod of this source, and OLM may still be connected to that " +
		"and resolve old content: run `kubectl rollout restart -n " + olmNamespace +
		" deployment/catalog-operator deployment/packageserver`"
}
