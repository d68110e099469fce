package controller

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// ensure returns the source's object for a piece, made or mended. If the API server
// refuses, that goes to p.refused, and the result is the object as it was, or nil.
func ensure[T client.Object](ctx context.Context, p *pass, piece objects.Piece[T]) (T, error) {
	object, err := gather.Owned(ctx, p.cache, p.src, piece)
	if err == nil && isNil(object) {
		object, err = claim(ctx, p, piece)
	} else if err == nil {
		object, err = edit(ctx, p, object, piece.Mend)
	}
	if observe.Refused(err) {
		p.refuse("the " + piece.Kind + " was refused: " + err.Error())
		return object, nil
	}
	if err != nil {
		return object, fmt.Errorf("keeping the %s: %w", piece.Kind, err)
	}
	return object, nil
}

// claim creates the object under the first name that is free, unless it finds the source's own first.
func claim[T client.Object](ctx context.Context, p *pass, piece objects.Piece[T]) (T, error) {
	var none T
	for i, name := range piece.Names {
		object := piece.New(p.src, name)
		refusal := p.create(ctx, object)
		switch {
		case refusal == nil:
			return object, nil
		case i == 0 && len(piece.Names) > 1 && invalidName(refusal):
			continue
		case !apierrors.IsAlreadyExists(refusal) && !observe.Refused(refusal):
			return none, refusal
		}

		// The cache shows neither others' objects nor ours that have lost their label. A quota refuses before a name does.
		existing := piece.Blank()
		err := p.api.Get(ctx, client.ObjectKeyFromObject(object), existing)
		switch {
		case apierrors.IsNotFound(err) && observe.Refused(refusal):
			return none, refusal
		case err != nil:
			return none, err
		case objects.Owned(p.src, existing):
			return edit(ctx, p, existing, piece.Mend)
		case slices.Contains(objects.Owners(existing), p.src.Name):
			// Taking another name now would mean keeping it for good.
			return none, fmt.Errorf("%w: %s belongs to an earlier source of this name, and is not collected yet", errStale, name)
		}
	}
	p.refuse(fmt.Sprintf("every name for the %s is taken by an object that this source does not own: %s", piece.Kind, strings.Join(piece.Names, ", ")))
	return none, nil
}

func invalidName(err error) bool {
	cause, ok := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	return ok && cause.Field == "metadata.name"
}

// remove deletes the source's object for a piece, if it has one.
func remove[T client.Object](ctx context.Context, p *pass, piece objects.Piece[T]) error {
	object, err := gather.Owned(ctx, p.cache, p.src, piece)
	if err != nil || isNil(object) {
		return err
	}
	return p.delete(ctx, object, true) // a change may have given it another owner
}

func (p *pass) refuse(message string) {
	if p.refused == nil {
		p.refused = &plan.Problem{Reason: v1alpha1.ReasonObjectRefused, Message: message}
	}
	p.wakeBy(p.now.Add(recheckDelay))
}

func isNil(object client.Object) bool { return reflect.ValueOf(object).IsNil() }
