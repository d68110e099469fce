package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cli/inspect"
	"github.com/catalogpod/catalogpod/internal/cli/manifest"
	"github.com/catalogpod/catalogpod/pkg/source"
)

func adoptCommand() *cobra.Command {
	h := &handoverCommand{done: "adopted", edit: adoptEdit, goal: takenOver}
	cmd := h.attach(&cobra.Command{
		Use:   "adopt (NAME | --all | -f FILE)",
		Short: "Take a source over from OLM, with no gap",
		Long: "Take a source over from OLM with one patch, and wait until catalogpod serves it.\n" +
			"With -f, print the files with their sources rewritten, and touch no cluster.",
	})
	files, kubernetes := addFileFlag(cmd), addKubeVersionFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(*files) == 0:
			return h.run(cmd, args)
		case len(args) > 0 || h.all || *h.selection != selection{}:
			return errors.New("-f cannot be combined with a name, --all, -A or -l")
		default:
			return adoptFiles(cmd, *files, *h.kube.Namespace, kubernetes.Version)
		}
	}
	return cmd
}

// adoptFiles prints nothing unless it can rewrite everything.
func adoptFiles(cmd *cobra.Command, paths []string, namespace string, kubernetes *kubeversion.Version) error {
	files, set, err := readSoundFiles(cmd, paths, namespace)
	if err != nil {
		return err
	}
	changes, warn := map[*manifest.Object]manifest.Change{}, newPrinter(cmd.ErrOrStderr()).warn
	for _, written := range set.Sources {
		snapshot := catalog.NewSnapshot(written.Object, &catalog.Config{}, time.Now())
		src := snapshot.Source
		if src.Namespace == "" && src.Kind == source.KindImage && !src.Delegated {
			return written.From.Errorf("metadata", "spec.address must name the source's namespace: set metadata.namespace, or give -n")
		}
		switch edit, err := catalog.Adopt(src, snapshot.ServiceOrNext(kubernetes)); {
		case errors.Is(err, catalog.ErrNotApplicable):
			warn(written.From.Errorf("", "%s is left as it is: %s", src.Name, err).Error())
		case err != nil:
			return written.From.Errorf("spec.address", "%s", err)
		case edit != nil:
			changes[written.From] = manifest.Change{Annotations: edit.Annotations, Spec: edit.Spec}
		}
	}
	texts := make([]string, len(files))
	for i, file := range files {
		if texts[i], err = file.Rewrite(changes, warn); err != nil {
			return err
		}
		if i < len(files)-1 && !strings.HasSuffix(texts[i], "\n") {
			texts[i] += "\n"
		}
	}
	_, err = io.WriteString(cmd.OutOrStdout(), strings.Join(texts, "---\n"))
	return err
}

func adoptEdit(ctx context.Context, s *session, object *source.Object) (*catalog.Edit, error) {
	src, err := s.View().Resolve(ctx, object, nil)
	if err != nil {
		return nil, err
	}
	service, err := s.View().ServiceOf(ctx, object)
	if err != nil {
		return nil, err
	}
	edit, err := catalog.Adopt(src.Source, service)
	if edit != nil && src.Problem != nil {
		// OLM would stop looking after its pod, and we could start none.
		return nil, problemf("catalogpod could not serve it: %s: %s", src.Problem.Reason, src.Problem.Message)
	}
	return edit, err
}

func takenOver(src *inspect.Source, verdict inspect.Verdict) (bool, error) {
	if !src.Source.Delegated {
		return true, errors.New("something has undone the adoption. If the source lives in git, use adopt -f")
	}
	return rolledOut(src, verdict)
}
