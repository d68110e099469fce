package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cli/inspect"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// release remembers the sources that were ours, since one that has been handed back bears no trace of it.
type release struct{ wereOurs sets.Set[types.UID] }

func releaseCommand() *cobra.Command {
	r := release{sets.New[types.UID]()}
	h := &handoverCommand{done: "released", edit: r.edit, goal: r.handedBack}
	return h.attach(&cobra.Command{Use: "release (NAME | --all)", Short: "Hand a source back to OLM, with no gap"})
}

func (r release) edit(ctx context.Context, s *session, object *source.Object) (*catalog.Edit, error) {
	src, _ := source.Decode(object)
	if src.Delegated {
		r.wereOurs.Insert(src.UID)
	}
	service, err := s.View().ServiceOf(ctx, object)
	if err != nil {
		return nil, err
	}
	kubernetes, err := s.KubernetesVersion()
	if err != nil {
		return nil, err
	}
	return catalog.Release(src, service, kubernetes)
}

// handedBack also ends when the source is Ready, since under --manage=all it stays ours.
func (r release) handedBack(src *inspect.Source, verdict inspect.Verdict) (bool, error) {
	if !src.Untouched() {
		r.wereOurs.Insert(src.Source.UID)
		return rolledOut(src, verdict)
	}
	// Under Recreate, or with no pod of ours, the controller lets go before OLM serves.
	return !r.wereOurs.Has(src.Source.UID) || src.Source.Kind != source.KindImage ||
		slices.ContainsFunc(src.OLMPods, catalog.ServesForOLM), nil
}
