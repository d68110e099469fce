package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cli/inspect"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List the content that a source has served",
		Args:  sourceNames(cobra.ExactArgs(1)),
	}
	kube, output := addKubeFlags(cmd), addOutputFlag(cmd, "")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := kube.connect(cmd)
		if err != nil {
			return err
		}
		src, err := s.readWithContent(cmd.Context(), s.key(args[0]))
		if err != nil {
			return err
		}
		history, err := s.History(cmd.Context(), src)
		if err != nil {
			return err
		}
		return output.print(s.out.out, history, func() { printHistory(s.out, history) })
	}
	return cmd
}

func printHistory(out *printer, history *inspect.History) {
	rows := [][]any{{"REVISION", "DIGEST", "IMAGE", "AGE", "CAUSE", "STATE"}}
	for _, revision := range history.Revisions {
		var state any = ""
		if revision.Digest == history.Serving {
			state = green("serving")
		}
		rows = append(rows, []any{
			revision.Number, catalog.ShortDigest(revision.Digest), revision.Image, age(revision.Time), cmp.Or(revision.Cause, none), state,
		})
	}
	if rejected := history.Rejected; rejected != nil {
		rows = append(rows, []any{none, catalog.ShortDigest(rejected.Digest), rejected.Image, none, none, red("rejected")})
	}
	out.table("", rows)
}
