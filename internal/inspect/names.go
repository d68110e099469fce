package inspect

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// ServiceOf returns the Service that the source has, or would get.
func (c *Cluster) ServiceOf(ctx context.Context, src *source.Source) (*corev1.Service, error) {
	piece := objects.Service(src, objects.ServiceState{})
	if service, err := gather.Owned(ctx, c, src, piece); service != nil || err != nil {
		return service, err
	}
	kubernetes, err := c.KubernetesVersion()
	if err != nil {
		return nil, err
	}
	piece.Names = names.ServiceOn(kubernetes, src.Name)
	name, err := nameOf(ctx, c, src, piece)
	return piece.New(src, name), err
}

// nameOf returns the name of the source's own object, or else the first that is free.
func nameOf[T client.Object](ctx context.Context, api client.Reader, src *source.Source, piece objects.Piece[T]) (string, error) {
	var free []string
	for _, name := range piece.Names {
		object := piece.Blank()
		switch err := api.Get(ctx, client.ObjectKey{Namespace: src.Namespace, Name: name}, object); {
		case apierrors.IsNotFound(err):
			free = append(free, name)
		case err != nil:
			return "", err
		case objects.Owned(src, object):
			return name, nil
		}
	}
	return append(free, piece.Names...)[0], nil // with none free, the controller will say so
}
